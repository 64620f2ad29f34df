{{- /* It has no `data`, so an upgrade leaves people's instructions as they are. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ebbtide.controlMap" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ebbtide.labels" . | nindent 4 }}
{{- if .Values.rbac.create }}
{{- include "ebbtide.grant" (dict "root" . "rules" "ebbtide.nodeReaderRules" "suffix" ":viewer" "subjects" (concat .Values.rbac.viewers .Values.rbac.operators)) }}
{{- include "ebbtide.grant" (dict "root" . "rules" "ebbtide.viewerRules" "suffix" ":viewer" "namespace" .Release.Namespace "subjects" .Values.rbac.viewers) }}
{{- include "ebbtide.grant" (dict "root" . "rules" "ebbtide.operatorRules" "suffix" ":operator" "namespace" .Release.Namespace "subjects" .Values.rbac.operators) }}
{{- end }}
