version: 1
about: The scheduler fills the fullest node first, so moves do not end as planned. For 14 hours the demand is steady.
duration: 14h
scheduler: fullest
settings: {consolidate: true, consolidate-min-saving: 0, scan-interval: 1m}
groups:
  - {name: small, cpu: 4, price: 0.16, max: 20}
  - {name: odd, cpu: 7, price: 0.27, max: 20}
  - {name: large, cpu: 16, memory: 64Gi, price: 0.8, nodes: 3}
workloads:
  - {name: web, replicas: 9, cpu: 1}
  - {name: api, replicas: 5, cpu: 3}
  - {name: burst, replicas: 0, cpu: 12}
timeline:
  - {at: 1m, do: scale, workload: burst, to: 2}
  - {at: 20m, do: scale, workload: burst, to: 0}
expect:
  - {count: notices, mentions: move_began, at-least: 1, at-most: 8}
  - {count: evictions, at-most: 42}
  - {count: nodes, group: large, is: 0}
  - {count: pending-pods, is: 0}
