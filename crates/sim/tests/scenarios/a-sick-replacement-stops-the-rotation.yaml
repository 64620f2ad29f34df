version: 1
about: The group's image has gone bad. The first old node's replacement dies, so the others stay.
duration: 50m
settings: {reap-old: true, reap-old-threshold-minutes: 6000, reap-old-throttle: 300, scale-down-enabled: false}
cloud: {can-replace: true}
groups:
  - {name: pool, nodes: 4, max: 4, age: 168h}
timeline:
  - {do: launch-sick}
expect:
  - {at: 50m, count: destroyed, is: 1}
  - {at: 50m, count: notices, mentions: a replacement in group pool has come up sick, at-least: 1}
