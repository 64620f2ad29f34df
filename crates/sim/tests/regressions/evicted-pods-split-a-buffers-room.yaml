version: 1
about: Evicted pods reach the scheduler in another order than was rehearsed, and split up a buffer's room each time.
seed: 91
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "default"
settings: {"consolidate":true,"consolidate-min-saving":"0.02/h","expander":"priority","force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","provisioning-request-max-backoff-time":"4m","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"33s","can-replace":true,"delete-time":"10s","lists-all":true,"lists-serials":true,"reads-existence":true,"replaces-in-place":true,"reuses-names":true}
groups:
  - {"max":5,"min":1,"name":"a","nodes":4,"price":"0.212","priority":3}
  - {"max":4,"name":"b","nodes":4,"price":"0.172","priority":1,"zone":"b"}
  - {"max":6,"min":1,"name":"c","nodes":4,"price":"0.16","priority":2,"zone":"c"}
  - {"cpu":"1000m","max":6,"memory":"4096Mi","name":"small","price":"0.025","priority":2,"zone":"b"}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large","nodes":1,"price":"0.312","priority":2,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":2,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"3500m","name":"job5","replicas":0,"request":{"admit-time":"5s","class":"atomic","valid-for":null}}
  - {"buffer":3,"cpu":"1800m","name":"spare6","replicas":0}
quotas:
  - {"cpu":"56000m","name":"cap"}
timeline:
  - {"at":"2m35s238ms","do":"scale","to":1,"workload":"web"}
  - {"at":"1m","do":"scale","to":1,"workload":"job5"}
  - {"do":"scale","to":2,"workload":"spare6"}
  - {"at":"6s","do":"scale","to":0,"workload":"spare6"}
  - {"do":"stock-out","for":"2m23s","group":"c"}
  - {"do":"fail-launches","group":"small","times":1}
