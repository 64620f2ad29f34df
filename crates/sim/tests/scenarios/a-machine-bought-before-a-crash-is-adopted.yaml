version: 1
about: The leader dies before it hears that the cloud has grown.
cloud: {boot-time: 4m, repeats-cut-again: true}
groups: [{name: a}]
workloads: [{name: web, cpu: 3}]
timeline: [{after: resize, do: crash}]
expect:
  - {count: launches, is: 1}
  - {count: pending-pods, is: 0}
