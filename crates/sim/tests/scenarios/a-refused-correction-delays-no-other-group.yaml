version: 1
about: One group has a machine that never joined, and refuses to give it up.
settings: {max-node-provision-time: 2m}
groups: [{name: a, nodes: 1, min: 1}, {name: b}]
workloads: [{name: web, replicas: 0, cpu: 3, selector: {group: b}}]
timeline:
  - {do: launch-duds, group: a}
  - {do: refuse, call: commit, group: a}
  - {do: resize, group: a, to: 2}
  - {at: 10m, do: scale, workload: web, to: 1}
expect:
  - {at: 10m15s, count: target, group: b, is: 1}
  - {count: notices, mentions: not allowed, at-least: 2, at-most: 8}
  - {count: pending-pods, is: 0}
