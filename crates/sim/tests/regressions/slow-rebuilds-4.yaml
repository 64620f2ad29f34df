version: 1
about: A rebuild takes longer than its timeout, and idle nodes hold copies of the same volumes.
seed: 36591
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"32s","delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"shown"}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":1,"first-on":4,"in-use":false,"pinned":false},{"copies":1,"first-on":4,"in-use":false,"pinned":false},{"copies":1,"first-on":0,"in-use":false,"pinned":false},{"copies":1,"first-on":0,"in-use":true,"pinned":false}]}
groups:
  - {"max":5,"name":"a","nodes":3}
  - {"cpu":"2000m","max":4,"name":"b","nodes":1,"zone":"b"}
  - {"max":4,"name":"c","nodes":2,"zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":0}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"26s978ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"16s261ms","before":"write","do":"crash","skip":4}
  - {"at":"21s902ms","call":"commit","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
