version: 1
about: Only a ledger that is read late can tell whose the cordon is.
seed: 2004154
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"25s","can-replace":true,"delete-time":"10s","reads-existence":true}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":1,"first-on":3,"in-use":true,"pinned":false},{"copies":1,"first-on":0,"in-use":false,"pinned":true}]}
groups:
  - {"max":5,"name":"a","nodes":4}
  - {"max":5,"name":"b","nodes":2,"zone":"b"}
  - {"max":4,"min":1,"name":"c","nodes":3,"zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m27s646ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m29s926ms","do":"scale","to":2,"workload":"web"}
  - {"at":"4s793ms","call":"cloud","do":"refuse","times":1}
  - {"after":"write-ledger","at":"21s673ms","do":"erase-record","skip":4}
  - {"at":"1m17s540ms","do":"crash"}
  - {"after":"write","at":"16s902ms","do":"crash","for":"12s","skip":3}
  - {"after":"prepare","at":"26s522ms","do":"break-watch","for":"3s","watch":"nodes"}
  - {"at":"77ms","call":"cloud","do":"refuse","times":1}
  - {"at":"8s909ms","do":"break-watch","for":"1m30s","watch":"nodes"}
  - {"at":"29s910ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"27s","call":"write-storage","do":"lose-request","times":1}
  - {"after":"fence","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"fence","do":"crash","note":"a blind spell"}
  - {"at":"50s","do":"revert-taints","for":"10m","group":"c"}
