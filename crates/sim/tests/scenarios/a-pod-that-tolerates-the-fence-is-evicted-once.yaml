version: 1
about: A worn node is the emptiest, so the successor of a pod that tolerates the fence lands on it again.
settings: {reap-tainted: example.com/faulty, scale-down-enabled: false}
duration: 25m
groups: [{name: a, nodes: 2, max: 2}]
workloads:
  - {name: big, cpu: 2500m, start-on: [a-1]}
  - {name: web, cpu: 100m, start-on: [a-2]}
  - {name: tolerant, cpu: 100m, start-on: [a-2],
     tolerates: [ToBeDeletedByClusterAutoscaler, node.kubernetes.io/unschedulable, example.com/faulty]}
timeline: [{at: 1m, do: declare-faulty, node: a-2}]
expect:
  - {at: 25m, count: evictions, workload: tolerant, is: 1}
  - {at: 25m, count: evictions, workload: web, is: 0}
  - {at: 25m, count: fenced-nodes, is: 0}
