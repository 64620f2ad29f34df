version: 1
about: A standby is preempted while its Node is Ready. The machine that the cloud starts in its place serves the next reap.
duration: 30m
settings: {reap-condition: "KernelDeadlock=True:40s", drain-timeout: 60, reconsider-unreapable-after: 10, scale-down-unneeded-time: 2h}
cloud: {builds: false, states: hidden}
groups:
  - {name: a, nodes: 3, min: 1, max: 8}
  - {name: b, nodes: 6, min: 6}
workloads:
  - {name: web, replicas: 3, cpu: 1, selector: {group: a}, one-per-node: true}
timeline:
  - {at: 10s, do: deadlock, node: a-1}
  - {at: 0s, do: refuse, call: evict, for: 5m}
  - {at: 6m, do: preempt, node: a-4}
expect:
  - {count: notices, mentions: failed to deliver, is: 0}
  - {count: notices, mentions: growing group a, is: 1}
