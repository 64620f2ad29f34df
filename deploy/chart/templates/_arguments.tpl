{{- define "ebbtide.arguments" -}}
- run
- --cloud-provider={{ .Values.cloudProvider }}
- --namespace={{ .Release.Namespace }}
- --leader-elect-resource-name={{ .Values.lease }}
- --status-config-map-name={{ .Values.statusConfigMap }}
{{- range .Values.nodeGroups }}
- {{ printf "--nodes=%d:%d:%s" (int .min) (int .max) .name | quote }}
{{- end }}
{{- range .Values.autoDiscovery }}
- {{ printf "--node-group-auto-discovery=%s" . | quote }}
{{- end }}
{{- if .Values.cloudConfig.secretName }}
- {{ printf "--cloud-config=/etc/ebbtide/cloud/%s" .Values.cloudConfig.key | quote }}
{{- end }}
{{- if .Values.budgets }}
- --config=/etc/ebbtide/config/config.yaml
{{- end }}
{{- if .Values.longhorn.enabled }}
- --longhorn=true
{{- end }}
{{- range $name, $given := .Values.flags }}
{{- range ternary $given (list $given) (kindIs "slice" $given) }}
{{- /* Helm holds numbers as floats, and would print a large one with an exponent. */}}
- {{ printf "--%s=%s" $name (ternary (toString .) (toJson .) (kindIs "string" .)) | quote }}
{{- end }}
{{- end }}
{{- end -}}
