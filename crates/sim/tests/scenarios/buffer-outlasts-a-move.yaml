version: 1
about: A move buys for a buffer's room as well as for the pods, so nothing is bought back afterwards.
duration: 1h
scheduler: default
settings: {consolidate: true, scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m}
groups:
  - {name: large, nodes: 1, cpu: 16, price: 1}
  - {name: medium, cpu: 8, price: 0.4}
  - {name: small, cpu: 4, price: 0.25}
workloads:
  - {name: web, replicas: 1, cpu: 3, buffer: 1}
expect:
  - {count: nodes, group: medium, is: 1}
  - {count: nodes, is: 1}
  - {count: launches, is: 1}
  - {count: notices, mentions: to keep room spare, is: 0}
