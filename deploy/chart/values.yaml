image:
  # Required. Build it from the Containerfile, and push it where your nodes can pull it.
  repository: ""
  # The chart's appVersion, unless a tag or a digest is given.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required: aws, clusterapi, externalgrpc, gce, kwok, mcm or oci.
cloudProvider: ""
# Groups by name, each as {name: my-group, min: 1, max: 10}.
nodeGroups: []
# Values of --node-group-auto-discovery.
autoDiscovery: []
# Karpenter's NodePools and node classes, for aws and kwok. Set one of the two.
nodePools:
  # Reads those of the cluster, which must have Karpenter's CRDs.
  fromCluster: false
  # Whole objects, which are mounted from a ConfigMap. They need no CRD, and Karpenter does not see them.
  manifests: []
# Replaces the nodes of a group whose launch template or configuration has changed. Node pools always do.
reapDrifted: false
# On AWS, the name or URL of an SQS queue with EC2's warnings. Give Ebbtide one of its own.
interruptionQueue: ""
surge:
  # For which Deployments a successor is Ready before a pod is evicted: "off", annotated or all.
  mode: "off"
  # Where Ebbtide may patch pods for that. With none, it may do so everywhere, and that verb can change a pod's image too.
  namespaces: []
cloudConfig:
  # A Secret of yours, mounted whole at /etc/ebbtide/cloud, so that the file can name certificates beside it.
  secretName: ""
  key: cloud-config

# Any other flag, without its dashes. A list repeats the flag.
#   expander: least-waste
#   reap-unknown: true
#   reap-condition: [KernelDeadlock=True:5m]
flags: {}
# How many nodes may go at once, and when: the list in the file that --config names.
budgets: []
# Savings Plans and reserved instances, which are used first: the list in the same file.
commitments: []
# Spare room that is kept, and the devices of groups that have never had a node: two more lists in that file.
headroom: []
devices: []
# The priority expander's ranking, such as {"50": [spot], "10": [".*"]}. Add `priority` to flags.expander.
priorities: {}

# Installations that share a namespace each need their own. The defaults are Cluster Autoscaler's, so that in one
# namespace the two never lead at once. If it runs in another namespace, stop it first.
lease: cluster-autoscaler
statusConfigMap: cluster-autoscaler-status

longhorn:
  # Longhorn is always read where it is installed, so that the last copy of a volume is kept.
  # This lets Ebbtide move replicas off a node before it goes, and removes nothing while Longhorn cannot be read.
  enabled: false
  namespace: longhorn-system

rbac:
  create: true
  # Clears the Node of a machine that is gone. Turn it off where a cloud controller does that.
  deleteNodes: true
  # Who may run `status` and `explain`, as RBAC subjects such as {kind: Group, name: developers}.
  viewers: []
  # Who may also remove nodes, pause and resolve.
  operators: []
  # Lets both ask the leader. It reaches every pod of the namespace, so give Ebbtide one of its own or turn this off.
  portForward: true
  machines:
    # For clusterapi and mcm: the namespaces of the machine objects, if those are in this cluster.
    namespaces: []
    # For clusterapi: the kinds of infrastructure template to read for growth from zero, such as awsmachinetemplates.
    templates: []

serviceAccount:
  create: true
  name: ""
  # Such as eks.amazonaws.com/role-arn.
  annotations: {}

replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 384Mi}
priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
env: []
envFrom: []
volumes: []
volumeMounts: []

monitoring:
  # The first two need the Prometheus Operator's kinds.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For the operator's selectors.
  labels: {}
