version: 1
about: A ledger that is read late names the removal that left a receipt.
seed: 2009411
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"27s","can-replace":true,"delete-time":"1m30s","lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"max":4,"name":"a","nodes":3}
  - {"max":6,"min":1,"name":"b","nodes":3,"zone":"b"}
workloads:
  - {"name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"7s753ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m24s214ms","do":"scale","to":2,"workload":"web"}
  - {"at":"35s82ms","do":"reregister"}
  - {"at":"2s26ms","before":"write","do":"erase-record","skip":7}
  - {"at":"2m50s207ms","do":"erase-record"}
  - {"at":"3m31s724ms","do":"erase-record"}
  - {"at":"2m15s814ms","by":"32s","do":"lag-watch","for":"2m30s","watch":"budgets"}
  - {"at":"14s387ms","before":"fence","by":"2s","do":"lag-watch","for":"2m30s","watch":"pods"}
  - {"at":"3m6s109ms","by":"36s","do":"lag-watch","for":"3s","watch":"pods"}
  - {"at":"11s154ms","before":"delete-node","do":"cordon","skip":1}
  - {"after":"commit","do":"refuse-ledger","for":"45s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
