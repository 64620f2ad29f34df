version: 1
about: Berlin's clocks show 02:00 at 00:00 UTC and again at 01:00. Old nodes go from the first until 06:00, five hours later.
start: 2027-10-30T23:00:00Z
duration: 7h
settings: {reap-old: true, reap-old-threshold-minutes: 6000, reap-old-throttle: 3600, scale-down-enabled: false, scan-interval: 30s}
budgets:
  - {causes: [old], windows: [Sun 02:00-06:00 Europe/Berlin]}
groups:
  - {name: pool, nodes: 6, age: 168h}
expect:
  - {at: 59m, count: resizes, is: 0}
  - {at: 65m, count: destroyed, is: 1}
  - {count: destroyed, is: 5}
  - {count: target, is: 6}
