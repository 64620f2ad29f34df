apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "ebbtide.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ebbtide.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        # The file is read once, at the start.
        ebbtide.dev/config-checksum: {{ pick .Values "budgets" "commitments" "headroom" "devices" | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "ebbtide.account" . | quote }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      enableServiceLinks: false
      imagePullSecrets:
        {{- range .Values.image.pullSecrets }}
        - name: {{ . | quote }}
        {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "ebbtide.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ebbtide
          {{- with .Values.image }}
          image: {{ ternary (printf "%s:%s" .repository (.tag | default $.Chart.AppVersion)) (printf "%s@%s" .repository .digest) (empty .digest) | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            {{- include "ebbtide.arguments" . | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          envFrom: {{ toJson .Values.envFrom }}
          ports:
            - {name: http, containerPort: 8085}
          livenessProbe:
            httpGet: {path: /health-check, port: http}
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /health-check, port: http}
            periodSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- if .Values.cloudConfig.secretName }}
            - {name: cloud, mountPath: /etc/ebbtide/cloud, readOnly: true}
            {{- end }}
            {{- if or .Values.budgets .Values.commitments .Values.headroom .Values.devices }}
            - {name: config, mountPath: /etc/ebbtide/config, readOnly: true}
            {{- end }}
            {{- if .Values.nodePools.manifests }}
            - {name: pools, mountPath: /etc/ebbtide/pools, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- with .Values.cloudConfig.secretName }}
        - {name: cloud, secret: {secretName: {{ . | quote }}}}
        {{- end }}
        {{- if or .Values.budgets .Values.commitments .Values.headroom .Values.devices }}
        - {name: config, configMap: {name: {{ include "ebbtide.name" . }}}}
        {{- end }}
        {{- if .Values.nodePools.manifests }}
        - {name: pools, configMap: {name: {{ include "ebbtide.name" . }}-pools}}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "ebbtide.selector" . | nindent 6 }}
