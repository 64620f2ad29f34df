version: 1
about: While the old node exists, it is an empty domain, and a new one could take only one of these pods.
duration: 6h
scheduler: default
settings: {consolidate: true, scan-interval: 1m}
groups:
  - {name: large, nodes: 1, cpu: 16, price: 0.8}
  - {name: small, price: 0.2}
workloads:
  - {name: web, replicas: 4, cpu: 500m, spread: [host], max-unavailable: 1}
expect:
  - {count: evictions, is: 0}
  - {count: launches, is: 0}
