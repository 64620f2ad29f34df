version: 1
about: Another decrement takes the machine just as its marks are withdrawn.
seed: 7012512
start: "2027-03-14T06:57:03Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes":"1","windows":["mon tue wed thu fri sat sun 03:00-01:59 America/New_York","mon tue wed thu fri sat sun 03:02-01:59 America/New_York"]}
cloud: {"boot-time":"58s","cancels-safely":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"max":3,"min":2,"name":"a","nodes":3}
  - {"age":"160h","max":3,"name":"b","nodes":3,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":5,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":5}
timeline:
  - {"at":"3m14s324ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m55s996ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m37s940ms","do":"scale","to":5,"workload":"batch"}
  - {"after":"update-node","at":"16s873ms","do":"resize","group":"b","skip":2,"to":4}
  - {"at":"7s32ms","before":"undo","do":"resize","group":"b","to":2}
  - {"at":"1m13s","do":"degrade","for":"6m40s","node":"a-3"}
  - {"at":"25s","do":"silence","for":"1m5s","node":"b-2"}
