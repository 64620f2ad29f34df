version: 1
about: The leader dies after each resize, fence, eviction and delete of a move of two nodes to one.
settings: {consolidate: true}
groups:
  - {name: old, nodes: 2, price: 0.2}
  - {name: new, cpu: 6, price: 0.3}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - {after: resize, do: crash}
  - {after: fence, do: crash}
  - {after: evict, do: crash, times: 2}
  - {after: commit, do: crash}
expect:
  - {count: launches, is: 1}
  - {count: machines, group: old, is: 0}
  - {count: nodes, group: new, is: 1}
  - {count: pending-pods, is: 0}
