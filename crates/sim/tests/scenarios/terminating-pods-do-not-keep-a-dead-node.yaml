version: 1
about: No kubelet will finish the pod, and its replacement must wait for the machine to be gone.
duration: 30m
settings: {scale-down-unready-time: 10m}
groups: [{name: a, nodes: 2}]
workloads:
  - {name: big, cpu: 2500m, start-on: [a-1]}
  - {name: db, kind: StatefulSet, start-on: [a-2]}
timeline: [{at: 10s, do: not-ready, node: a-2}]
expect:
  - {at: 10m, count: commits, is: 0}
  - {at: 20m, count: nodes, node: a-2, is: 0}
  - {count: destroyed, is: 1}
  - {count: pending-pods, is: 0}
