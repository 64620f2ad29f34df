apiVersion: v1
kind: Service
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # A process that fails its health check is the one whose metrics matter.
  publishNotReadyAddresses: true
  selector:
    {{- include "ebbtide.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8085, targetPort: http}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "ebbtide.selector" . | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ebbtide.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ebbtide.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  ebbtide.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
