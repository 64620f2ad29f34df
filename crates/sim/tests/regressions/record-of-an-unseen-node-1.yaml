version: 1
about: A doomed machine that registers again unseen leaves no empty storage record
seed: 5012677
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"36s","cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","reuses-names":true}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":1,"first-on":2,"in-use":true,"pinned":false},{"copies":3,"first-on":7,"in-use":true,"pinned":false},{"copies":2,"first-on":1,"in-use":true,"pinned":false}]}
groups:
  - {"max":5,"name":"a","nodes":1}
  - {"max":4,"name":"b","nodes":2,"zone":"b"}
  - {"cpu":"2000m","max":5,"name":"c","nodes":3,"zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","one-per-node":true,"replicas":0}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m56s503ms","do":"scale","to":2,"workload":"batch"}
  - {"after":"evict","at":"6s705ms","call":"finish","do":"repeat","times":3}
  - {"after":"commit","at":"1m14s321ms","do":"pause-controller","for":"2m30s","group":"b","skip":1}
  - {"at":"2m42s704ms","do":"stock-out","for":"2m30s"}
  - {"after":"commit","at":"2m12s502ms","call":"evict","do":"repeat","for":"3s","group":"a","skip":1}
  - {"at":"3m47s519ms","before":"evict","do":"stall","for":"45s","skip":1}
  - {"after":"fence","at":"15s533ms","do":"pause-controller","for":"2m30s","group":"a","skip":1}
  - {"at":"12s548ms","before":"write-ledger","call":"evict","do":"repeat","for":"2m30s","skip":7}
  - {"at":"55s556ms","do":"stall","for":"2m30s"}
  - {"at":"1m36s603ms","do":"reregister"}
