{{- define "ebbtide.name" -}}
{{- ternary .Release.Name (printf "%s-ebbtide" .Release.Name) (contains "ebbtide" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* Releases of one name in several namespaces must not share an object that has no namespace, or is in a third. */}}
{{- define "ebbtide.clusterName" -}}
{{ include "ebbtide.name" . }}:{{ .Release.Namespace }}
{{- end -}}

{{- define "ebbtide.account" -}}
{{- .Values.serviceAccount.name | default (include "ebbtide.name" .) -}}
{{- end -}}

{{- define "ebbtide.controlMap" -}}
{{ .Values.statusConfigMap }}-control
{{- end -}}

{{- define "ebbtide.selector" -}}
app.kubernetes.io/name: ebbtide
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "ebbtide.labels" -}}
{{ include "ebbtide.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "ebbtide.metadata" -}}
name: {{ include "ebbtide.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "ebbtide.labels" . | nindent 2 }}
{{- end -}}
