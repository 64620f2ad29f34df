version: 1
about: Each delete starts a build, during which the cloud turns the next one down.
settings: {scale-down-unneeded-time: 1m}
cloud: {states: hidden, builds: true, repeats-cut-again: true, reuses-names: true, delete-time: 2m}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, cpu: 3, start-on: [a-1]}]
timeline:
  - {do: delay, call: read-group, for: 3m}
expect:
  - {count: target, is: 1}
  - {count: destroyed, is: 2}
  - {count: restores, is: 0}
