version: 1
about: The preferred group is out of stock for an hour. Its pods fall over to another, and move back afterwards.
duration: 3h
settings: {consolidate: true, expander: priority}
cloud: {cancels-safely: true}
groups:
  - {name: preferred, priority: 2, price: 0.3}
  - {name: fallback, priority: 1, price: 0.2}
workloads:
  - {name: web, replicas: 0, cpu: 3}
timeline:
  - {do: stock-out, group: preferred, for: 1h}
  - {at: 1m, do: scale, workload: web, to: 2}
expect:
  - {at: 55m, count: nodes, group: fallback, is: 2}
  - {at: 55m, count: evictions, is: 0}
  - {count: nodes, group: preferred, is: 2}
  - {count: machines, group: fallback, is: 0}
  - {count: evictions, is: 2}
