version: 1
about: One of a request's two groups is out of stock. The other's nodes go at once, long before they would be unneeded.
settings: {max-node-provision-time: 3m, scale-down-unneeded-time: 30m}
cloud: {cancels-safely: true}
groups:
  - {name: a, max: 2}
  - {name: b, max: 2}
workloads:
  - {name: train, replicas: 4, cpu: 3, request: {}}
timeline:
  - {do: stock-out, group: b, for: 7m}
expect:
  - {at: 3m, count: nodes, group: a, is: 2}
  - {at: 6m, count: notices, mentions: batch_given_back, is: 1}
  - {at: 6m, count: target, is: 0}
  - {at: 6m, count: nodes, is: 0}
  - {count: notices, mentions: has room on usable nodes, is: 1}
  - {count: nodes, is: 4}
