{{/* A role and its binding, from `root`, `rules`, `suffix` and, unless it is cluster-wide, `namespace`.
It is bound to `subjects`, or without that key to our account. */}}
{{- define "ebbtide.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s%s" (include "ebbtide.clusterName" .root) .suffix }}
{{- range $isBinding := list false true }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ ternary "Binding" "" $isBinding }}
metadata:
  name: {{ $name | quote }}
  {{- with $.namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "ebbtide.labels" $.root | nindent 4 }}
{{- if $isBinding }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
{{- if hasKey $ "subjects" }}
subjects: {{ toJson (default list $.subjects) }}
{{- else }}
subjects:
  - kind: ServiceAccount
    name: {{ include "ebbtide.account" $.root | quote }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- else }}
rules:
  {{- include $.rules $.root | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Not empty if the value is one that turns a flag on. */}}
{{- define "ebbtide.isOn" -}}
{{- if has (toString .) (list "true" "True" "TRUE" "t" "T" "1") }}on{{ end }}
{{- end -}}

{{- define "ebbtide.clusterRules" -}}
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update{{ if .Values.rbac.deleteNodes }}, delete{{ end }}]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- apiGroups: [""]
  resources: [events]
  verbs: [create{{ if include "ebbtide.isOn" (get .Values.flags "reap-flappy") }}, list{{ end }}]
- apiGroups: [""]
  resources: [namespaces, persistentvolumeclaims, persistentvolumes, replicationcontrollers]
  verbs: [list, watch]
- {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- apiGroups: [storage.k8s.io]
  resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
  verbs: [list, watch]
- {apiGroups: [longhorn.io], resources: [backingimages, nodes, replicas, settings, volumes], verbs: [list, watch]}
- {apiGroups: [resource.k8s.io], resources: [deviceclasses, devicetaintrules, resourceclaims, resourceslices], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [podgroups], verbs: [list, watch]}
{{- include "ebbtide.reservationRules" .Values.flags }}
{{- if ne .Values.surge.mode "off" }}
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
{{- if not .Values.surge.namespaces }}
{{ include "ebbtide.surgeRules" . }}
{{- end }}
{{- end }}
{{- $isKwok := eq .Values.cloudProvider "kwok" }}
{{- if $isKwok }}
- {apiGroups: [""], resources: [nodes], verbs: [create, delete]}
{{- end }}
{{- if .Values.nodePools.fromCluster }}
- {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list]}
{{- if $isKwok }}
- {apiGroups: [karpenter.kwok.sh], resources: [kwoknodeclasses], verbs: [list]}
{{- else }}
- {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list]}
{{- end }}
{{- end }}
{{- end -}}

{{- define "ebbtide.reservationRules" -}}
{{- $requests := include "ebbtide.isOn" (get . "enable-provisioning-requests") }}
{{- $sizes := include "ebbtide.isOn" (get . "capacity-buffer-controller-enabled") }}
{{- $buffers := or $sizes (include "ebbtide.isOn" (get . "capacity-buffer-pod-injection-enabled")) }}
{{- if or $requests $buffers }}
- {apiGroups: [""], resources: [podtemplates], verbs: [list, watch]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [list, watch]}
{{- end }}
{{- if $requests }}
- {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [get, list, watch]}
- {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests/status], verbs: [update]}
{{- end }}
{{- if $buffers }}
- {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers], verbs: [get, list, watch]}
- {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers/status], verbs: [update]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
{{- end }}
{{- if $sizes }}
- {apiGroups: [""], resources: [resourcequotas], verbs: [list, watch]}
{{- end }}
{{- if include "ebbtide.isOn" (get . "capacity-quotas-enabled") }}
- {apiGroups: [autoscaling.x-k8s.io], resources: [capacityquotas], verbs: [list, watch]}
{{- end }}
{{- end -}}

{{/* `create` cannot be limited by name. */}}
{{- define "ebbtide.ownRules" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ .Values.lease | quote }}], verbs: [get, update]}
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [{{ .Values.statusConfigMap | quote }}], verbs: [get, update]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [{{ include "ebbtide.controlMap" . | quote }}], verbs: [list, watch]}
{{- if contains "priority" (toString (get .Values.flags "expander")) }}
- {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-priority-expander], verbs: [get, list, watch]}
{{- end }}
{{- end -}}

{{- define "ebbtide.surgeRules" -}}
- {apiGroups: [""], resources: [pods], verbs: [patch]}
{{- end -}}

{{- define "ebbtide.nodeReaderRules" -}}
- {apiGroups: [""], resources: [nodes], verbs: [get, list]}
{{- end -}}

{{/* A port-forward cannot be limited to pods whose names change, so it reaches every pod of the namespace. */}}
{{- define "ebbtide.viewerRules" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ .Values.lease | quote }}], verbs: [get]}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ .Values.statusConfigMap | quote }}, {{ include "ebbtide.controlMap" . | quote }}]
  verbs: [get]
{{- if .Values.rbac.portForward }}
- {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
{{- end }}
{{- end -}}

{{- define "ebbtide.operatorRules" -}}
{{ include "ebbtide.viewerRules" . }}
- {apiGroups: [""], resources: [configmaps], resourceNames: [{{ include "ebbtide.controlMap" . | quote }}], verbs: [update]}
{{- end -}}

{{- define "ebbtide.longhornRules" -}}
- {apiGroups: [longhorn.io], resources: [nodes], verbs: [get, update, delete]}
- {apiGroups: [longhorn.io], resources: [replicas], verbs: [delete]}
{{- end -}}

{{- define "ebbtide.machineRules" -}}
{{- if eq .Values.cloudProvider "mcm" -}}
- {apiGroups: [machine.sapcloud.io], resources: [machinedeployments], verbs: [get, list, update]}
- {apiGroups: [machine.sapcloud.io], resources: [machines], verbs: [get, list, update, delete]}
- {apiGroups: [machine.sapcloud.io], resources: [machineclasses, machinesets], verbs: [list]}
- {apiGroups: [apps], resources: [deployments], verbs: [get]}
{{- else if eq .Values.cloudProvider "clusterapi" -}}
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments, machinepools, machines, machinesets]
  verbs: [get, list, update]
- {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get, list]}
{{- with .Values.rbac.machines.templates }}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: {{ toJson . }}, verbs: [list]}
{{- end }}
{{- else -}}
{{- fail "rbac.machines.namespaces is for the providers clusterapi and mcm: leave it empty" -}}
{{- end -}}
{{- end -}}
