version: 1
about: The leader's clock is an hour behind, and a new node never becomes Ready.
seed: 24297211
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"18s","delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
storage: {"rebuild-time":"20s","volumes":[{"copies":2,"first-on":3,"in-use":false,"pinned":false}]}
groups:
  - {"max":6,"name":"a","nodes":3}
  - {"max":4,"min":3,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":7}
timeline:
  - {"at":"55s385ms","do":"scale","to":1,"workload":"web"}
  - {"at":"23s357ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m37s11ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m41s329ms","before":"resize","do":"stale-mark","skip":1}
  - {"after":"list-pods","at":"7s519ms","do":"crash","skip":1}
  - {"after":"list-pods","at":"19s969ms","do":"crash","skip":1}
  - {"at":"3m33s766ms","do":"crash"}
  - {"at":"2m39s250ms","by":"1h","do":"clock-behind"}
  - {"after":"write-ledger","at":"2m34s627ms","do":"crash","skip":4}
  - {"after":"update-node","at":"1m57s108ms","do":"stale-mark"}
  - {"at":"1m4s","do":"reclaim","nodes":3}
  - {"do":"launch-sick","for":"1m5s","times":3}
  - {"at":"23s","do":"degrade","for":"1m15s","node":"a-1"}
  - {"at":"3m","do":"declare-faulty","for":"30s","node":"a-3"}
