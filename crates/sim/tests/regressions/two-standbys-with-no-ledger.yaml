version: 1
about: With no ledger, two undone reaps have each left a standby, and one of them is tried again.
seed: 24517756
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"55s","can-replace":true,"delete-time":"2s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"84h","cpu":"2000m","max":6,"min":2,"name":"a","nodes":3}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"3m6s800ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m44s566ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m50s793ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3s300ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"evict","at":"2m22s74ms","do":"hang-pods","for":"2m30s","skip":1}
  - {"at":"2m523ms","do":"stale-mark"}
  - {"after":"list-pods","at":"15s117ms","do":"not-ready","for":"25s"}
  - {"after":"write","at":"1s509ms","call":"observe","do":"delay","group":"other","skip":11,"times":3}
  - {"at":"2m9s73ms","do":"not-ready","for":"3s"}
  - {"at":"2m24s","do":"flap","node":"a-1","times":3}
  - {"at":"1m46s","do":"flap","node":"other-1","times":2}
  - {"at":"1m43s","do":"flap","node":"a-3","times":3}
  - {"at":"39s","do":"degrade","for":"1m40s","node":"a-3"}
  - {"at":"1m40s","do":"silence","node":"a-1"}
  - {"at":"2s","call":"commit","do":"refuse","for":"10m"}
