version: 1
about: An old machine registers again after a purchase that did not help.
seed: 9005617
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"26s","deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true,"reuses-names":true}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":1,"first-on":5,"in-use":true,"pinned":false},{"copies":1,"first-on":0,"in-use":false,"pinned":false},{"copies":2,"first-on":2,"in-use":false,"pinned":false},{"copies":3,"first-on":10,"in-use":true,"pinned":false}]}
groups:
  - {"max":5,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"max":4,"min":1,"name":"b","nodes":1,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"7s417ms","do":"scale","to":3,"workload":"web"}
  - {"at":"27s332ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"2m19s480ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"2m22s274ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"19s484ms","before":"undo","call":"list-pods","do":"lose-reply","times":2}
  - {"after":"undo","at":"18s83ms","do":"rival-taint"}
  - {"at":"3m6s580ms","before":"prepare","do":"rival-taint"}
  - {"after":"undo","at":"3m751ms","do":"terminate","skip":1}
  - {"at":"23s358ms","do":"terminate"}
  - {"at":"9s249ms","before":"resize","do":"rival-taint"}
  - {"at":"3m37s926ms","before":"write-ledger","do":"reregister","skip":7}
  - {"after":"fence","at":"8s184ms","call":"list-pods","do":"lose-reply","for":"25s","skip":1}
  - {"at":"3m30s46ms","do":"reregister"}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"2m22s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m37s","do":"scale","to":0,"workload":"local"}
