version: 1
about: The replacement is slow, and the window closes first. The next window's reap uses the machine that was bought.
start: 2027-01-01T00:58:00Z
duration: 30m
settings: {reap-tainted: example.com/faulty, scale-down-enabled: false}
budgets:
  - windows: [00:00-01:00 UTC, 01:20-02:00 UTC]
cloud: {boot-time: 5m}
groups:
  - {name: pool, nodes: 2}
workloads:
  - {name: web, start-on: [pool-1]}
timeline:
  - {do: declare-faulty, node: pool-1}
expect:
  - {at: 21m, count: restores, is: 1}
  - {at: 21m, count: evictions, is: 0}
  - {count: destroyed, node: pool-1, is: 1}
  - {count: resizes, is: 1}
  - {count: target, is: 2}
