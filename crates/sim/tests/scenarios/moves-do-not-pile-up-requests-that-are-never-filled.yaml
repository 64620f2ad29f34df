version: 1
about: The cheap group is out of stock for 18 hours, and the cloud cannot take a request back.
duration: 19h
settings: {consolidate: true, scan-interval: 1m}
groups:
  - {name: large, nodes: 1, cpu: 16, price: 0.8}
  - {name: small, price: 0.2}
workloads:
  - {name: web, cpu: 3}
timeline:
  - {do: stock-out, group: small, for: 18h}
expect:
  - {at: 17h, count: target, group: small, is: 1}
  - {count: machines, is: 1}
  - {count: nodes, group: small, is: 1}
