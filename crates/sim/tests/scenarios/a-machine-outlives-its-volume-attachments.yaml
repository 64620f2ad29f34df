version: 1
about: The volume detaches a minute after its pod has gone, and the storage daemon stops last.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 6m
groups: [{name: a, nodes: 2}]
workloads:
  - {name: storage, kind: DaemonSet, cpu: 100m}
  - {name: big, cpu: 2500m, start-on: [a-1]}
  - {name: db, kind: StatefulSet, detach-time: 1m, start-on: [a-2]}
expect:
  - {at: 2m, count: evictions, workload: db, is: 1}
  - {at: 2m, count: evictions, workload: storage, is: 0}
  - {at: 2m, count: commits, is: 0}
  - {at: 3m, count: commits, is: 1}
  - {count: evictions, workload: storage, is: 1}
