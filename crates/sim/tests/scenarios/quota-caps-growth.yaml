version: 1
about: A quota on one zone stops its group, and the other zone takes what it can.
groups:
  - {name: a, nodes: 1}
  - {name: b, zone: b, max: 1}
quotas:
  - {name: zone-a, selector: {topology.kubernetes.io/zone: a}, cpu: 10}
workloads:
  - {name: web, replicas: 5, cpu: 3}
expect:
  - {count: nodes, group: a, is: 2}
  - {count: nodes, group: b, is: 1}
  - {count: pending-pods, is: 2}
