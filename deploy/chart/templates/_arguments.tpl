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
{{- with .Values.nodePools }}
{{- if and .fromCluster .manifests }}
{{- fail "nodePools: set fromCluster or manifests, not both" }}
{{- else if and (or .fromCluster .manifests) (not (has $.Values.cloudProvider (list "aws" "kwok"))) }}
{{- fail "nodePools is for the providers aws and kwok: leave it empty" }}
{{- else if .fromCluster }}
- --node-pools=cluster
{{- else if .manifests }}
- --node-pools=/etc/ebbtide/pools
{{- else if eq $.Values.cloudProvider "kwok" }}
{{- fail "kwok has no node groups: set nodePools.fromCluster or nodePools.manifests" }}
{{- end }}
{{- end }}
{{- if .Values.reapDrifted }}
- --reap-drifted=true
{{- end }}
{{- with .Values.interruptionQueue }}
- {{ printf "--interruption-queue=%s" . | quote }}
{{- end }}
{{- if ne .Values.surge.mode "off" }}
- --surge={{ .Values.surge.mode }}
{{- end }}
{{- if .Values.cloudConfig.secretName }}
- {{ printf "--cloud-config=/etc/ebbtide/cloud/%s" .Values.cloudConfig.key | quote }}
{{- end }}
{{- if or .Values.budgets .Values.commitments .Values.headroom .Values.devices }}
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
