version: 1
about: Someone else's delete is slow, and its Node stays empty past the unneeded time.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
cloud: {repeats-cut-again: true, delete-time: 8m}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, replicas: 2, cpu: 3, start-on: [a-1, a-2]}]
timeline: [{at: 20s, do: terminate, node: a-3}]
expect:
  - {at: 1m, count: fenced-nodes, node: a-3, is: 1}
  - {count: notices, mentions: removal_stuck, is: 0}
  - {count: commits, is: 0}
  - {count: target, is: 2}
  - {count: nodes, is: 2}
