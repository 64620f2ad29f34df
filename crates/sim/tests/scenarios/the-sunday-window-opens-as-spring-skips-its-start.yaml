version: 1
about: At 01:00 UTC Berlin's clocks go from 02:00 to 03:00. Old nodes go from then until 06:00, which is three hours later.
start: 2027-03-28T00:00:00Z
duration: 5h
settings: {reap-old: true, reap-old-threshold-minutes: 6000, reap-old-throttle: 3600, scale-down-enabled: false, scan-interval: 30s}
budgets:
  - {causes: [old], windows: [Sun 02:00-06:00 Europe/Berlin]}
groups:
  - {name: pool, nodes: 6, age: 168h}
expect:
  - {at: 59m, count: resizes, is: 0}
  - {at: 59m, count: notices, mentions: "opens on Sun 2027-03-28 03:00 +02:00", at-least: 1}
  - {at: 65m, count: destroyed, is: 1}
  - {count: destroyed, is: 3}
  - {count: target, is: 6}
