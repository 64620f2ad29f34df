version: 1
about: Two short listings leave out a living machine, just after its group's listings or another delete have given cause for doubt.
seed: 24007709
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"56s","builds":true,"cancels-safely":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"3s","tidies":true,"volumes":[{"copies":2,"first-on":10,"in-use":false,"pinned":false},{"copies":2,"first-on":5,"in-use":false,"pinned":false},{"copies":1,"first-on":7,"in-use":false,"pinned":false},{"copies":3,"first-on":1,"in-use":false,"pinned":false}]}
groups:
  - {"max":6,"min":1,"name":"a","nodes":4}
  - {"max":6,"name":"b","nodes":4,"zone":"b"}
  - {"max":5,"min":1,"name":"c","nodes":3,"zone":"c"}
workloads:
  - {"cpu":"900m","name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m23s712ms","do":"scale","to":1,"workload":"web"}
  - {"at":"1m17s437ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"40s988ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"update-node","at":"59s926ms","do":"partial-reads","for":"25s","group":"b","skip":4}
  - {"after":"write","at":"36s680ms","do":"cordon","skip":9}
  - {"at":"20s138ms","before":"write","do":"partial-reads","for":"25s","group":"c","skip":7}
  - {"at":"709ms","before":"delete-node","call":"commit","do":"delay-past-window","skip":1,"times":3}
  - {"at":"17s97ms","do":"break-watch","for":"3s"}
  - {"at":"15s491ms","before":"delete-node","do":"preempt"}
  - {"after":"write-ledger","at":"8s999ms","call":"commit","do":"delay-past-window","skip":7,"times":3}
  - {"after":"write-storage","at":"31s","do":"lose-ledger","skip":4}
  - {"at":"39s","call":"read-storage","do":"lose-request","times":1}
  - {"at":"1s","call":"read-storage","do":"delay","times":1}
  - {"do":"resolve","for":"7m"}
