version: 1
about: Three replacements begin in a group at its minimum, which has room for one more machine.
duration: 1h
settings: {max-kill-nodes: 3}
cloud: {states: hidden, repeats-cut-again: true, cancels-safely: true}
groups: [{name: a, nodes: 4, min: 4, max: 5}]
workloads: [{name: web, replicas: 4, cpu: 3}]
timeline:
  - {at: 1m, do: replace, node: a-1, for: 50m}
  - {at: 1m, do: replace, node: a-2, for: 50m}
  - {at: 1m, do: replace, node: a-3, for: 50m}
expect: [{count: target, group: a, is: 4}, {count: destroyed, is: 3}]
