version: 1
about: A removal that no ledger vouches for ends with a storage record to clear.
seed: 3117
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"36s","delete-time":"2s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":1,"first-on":5,"in-use":true,"pinned":false},{"copies":1,"first-on":4,"in-use":true,"pinned":false},{"copies":2,"first-on":9,"in-use":false,"pinned":false},{"copies":1,"first-on":5,"in-use":false,"pinned":false}]}
groups:
  - {"max":5,"name":"a","nodes":3,"reserved-memory":"1024Mi"}
  - {"max":4,"name":"b","nodes":1,"reserved-memory":"1024Mi","zone":"b"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"1m25s270ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"commit","at":"2m24s876ms","do":"reregister","skip":1}
  - {"after":"write-ledger","at":"1m31s588ms","do":"reregister","skip":3}
  - {"after":"write-storage","at":"13s","do":"preempt","skip":2}
  - {"at":"1m31s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"1m31s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m31s","do":"scale","to":0,"workload":"heavy"}
  - {"at":"40s","do":"revert-taints","for":"1m30s","group":"other"}
  - {"at":"1m50s","call":"commit","do":"refuse","for":"12s","group":"a"}
