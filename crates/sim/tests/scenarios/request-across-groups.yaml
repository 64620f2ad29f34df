version: 1
about: No one group can hold a request, so two share it. It is provisioned only once their nodes are usable.
groups:
  - {name: a, max: 2}
  - {name: b, max: 2, zone: b}
workloads:
  - {name: train, replicas: 4, cpu: 3, request: {admit-time: 5m}}
  - {name: too-large, replicas: 5, cpu: 3, request: {}}
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 0s}
expect:
  - {at: 45s, count: target, is: 4}
  - {at: 45s, count: notices, mentions: has room on usable nodes, is: 0}
  - {at: 90s, count: notices, mentions: has room on usable nodes, is: 1}
  - {count: launches, is: 4}
  - {count: destroyed, is: 0}
  - {count: pending-pods, is: 0}
