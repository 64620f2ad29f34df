version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 10093
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"24s","can-replace":true,"delete-time":"2s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true,"reuses-names":true}
groups:
  - {"cpu":"2000m","max":7,"min":6,"name":"a","nodes":7}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":7}
timeline:
  - {"at":"3m11s252ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"1m28s710ms","do":"terminate"}
  - {"after":"write","at":"1m24s231ms","do":"crash","for":"12s","skip":9}
  - {"at":"43s870ms","by":"2m","do":"clock-ahead"}
  - {"at":"3m31s375ms","before":"evict","do":"crash"}
  - {"after":"write-ledger","at":"2m32s947ms","by":"30s","do":"clock-ahead","skip":12}
  - {"after":"write-ledger","at":"22s18ms","do":"crash","skip":4}
  - {"at":"2m674ms","by":"2m","do":"clock-ahead"}
  - {"after":"write","at":"18s483ms","do":"lose-ledger","skip":1}
  - {"at":"1m16s656ms","do":"hold-deletes","for":"3s"}
  - {"at":"2m23s","do":"flap","node":"a-7","times":4}
  - {"at":"1m15s","do":"declare-faulty","node":"a-3"}
  - {"after":"resize","do":"label","label":"governor.keikoproj.io/reap-unknown-disabled","skip":1}
  - {"after":"evict","do":"silence","for":"1m5s","skip":1}
  - {"do":"launch-sick","for":"3m20s","times":3}
  - {"after":"resize","do":"silence","for":"6m40s","skip":1}
