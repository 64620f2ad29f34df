version: 1
about: A zone is cut off for half an hour. Its machines work on, so none is reaped. A lone dead node later is.
settings: {reap-unknown: true, scale-down-enabled: false}
cloud: {can-replace: true}
groups:
  - {name: east, zone: east, nodes: 3}
  - {name: west, zone: west, nodes: 3}
timeline:
  - {at: 1m, do: partition, zone: east, for: 30m}
  - {at: 40m, do: silence, node: east-2}
expect:
  - {at: 39m, count: commits, is: 0}
  - {at: 39m, count: notices, mentions: every node of zone east is unhealthy, at-least: 1}
  - {count: destroyed, node: east-2, is: 1}
  - {count: destroyed, is: 1}
  - {count: nodes, is: 6}
