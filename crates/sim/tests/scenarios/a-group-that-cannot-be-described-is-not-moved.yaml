version: 1
about: The large node is the cheap one, which its size does not tell.
duration: 40m
settings: {consolidate: true}
groups:
  - {name: spot, nodes: 1, cpu: 16, memory: 64Gi, price: 0.1}
  - {name: ondemand, nodes: 1, cpu: 4, price: 0.4}
workloads:
  - {name: web, replicas: 1, cpu: 3, start-on: [spot-1]}
  - {name: api, replicas: 1, cpu: 3, start-on: [ondemand-1], selector: {group: ondemand}}
timeline:
  - {do: refuse, call: describe-group, for: 30m}
expect:
  - {at: 29m, count: launches, is: 0}
  - {at: 29m, count: evictions, is: 0}
