version: 1
about: Its taint and cordon outlast a restart.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 10m
groups: [{name: ours, nodes: 1}, {name: theirs, nodes: 2, managed: false}]
timeline:
  - {do: rival-taint, node: theirs-1}
  - {at: 3m, do: crash}
expect:
  - {count: fenced-nodes, node: theirs-1, is: 1}
  - {count: cordoned-nodes, node: theirs-1, is: 1}
  - {count: nodes, group: theirs, is: 2}
  - {count: nodes, group: ours, is: 0}
