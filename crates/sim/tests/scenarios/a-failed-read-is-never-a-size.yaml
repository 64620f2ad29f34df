version: 1
about: Reads are throttled from the start while writes would be accepted.
groups: [{name: a, nodes: 10, max: 20}]
workloads: [{name: web, replicas: 14, cpu: 3}]
timeline: [{do: busy, call: read-group, for: 3m}]
expect:
  - {at: 3m, count: resizes, is: 0}
  - {at: 5m, count: target, is: 14}
  - {count: destroyed, is: 0}
