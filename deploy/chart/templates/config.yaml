{{- if or .Values.budgets .Values.commitments .Values.headroom .Values.devices }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ebbtide.metadata" $ | nindent 2 }}
data:
  config.yaml: |
    version: 1
    {{- pick .Values "budgets" "commitments" "headroom" "devices" | toYaml | nindent 4 }}
{{- end }}
{{- with .Values.nodePools.manifests }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ebbtide.name" $ }}-pools
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "ebbtide.labels" $ | nindent 4 }}
data:
  pools.json: {{ dict "apiVersion" "v1" "kind" "List" "items" . | toPrettyJson | quote }}
{{- end }}
{{- with .Values.priorities }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-priority-expander
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "ebbtide.labels" $ | nindent 4 }}
data:
  priorities: |
    {{- range $priority, $patterns := . }}
    {{ $priority }}: {{ toJson $patterns }}
    {{- end }}
{{- end }}
