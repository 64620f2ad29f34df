version: 1
about: A pass dies after its raise, and the next after its delete. The Node's record is all that the third has.
passes: 5m
settings: {reap-tainted: example.com/faulty}
cloud: {can-replace: true, reads-existence: true, lists-all: true}
groups:
  - {name: pool, nodes: 2}
workloads:
  - {name: web, start-on: [pool-1]}
timeline:
  - {do: declare-faulty, node: pool-1}
  - {after: resize, do: crash, for: 5m}
  - {after: commit, do: crash, for: 5m}
expect:
  - {count: resizes, is: 1}
  - {count: commits, is: 1}
  - {count: nodes, node: pool-1, is: 0}
  - {count: target, is: 2}
