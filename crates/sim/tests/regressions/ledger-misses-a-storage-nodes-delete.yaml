version: 1
about: The ledger cannot be written during a storage node's delete, and its Node is gone when a successor reads it.
seed: 24279270
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"59s","delete-time":"10s","deletes-nodes":true,"states":"hidden"}
storage: {"closed-by-hand":2,"rebuild-time":"20s","volumes":[{"copies":2,"first-on":4,"in-use":true,"pinned":false}]}
groups:
  - {"max":4,"name":"a","nodes":3}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"name":"web","replicas":3,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"8s666ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"3m39s850ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m22s65ms","do":"scale","to":3,"workload":"web"}
  - {"after":"write","at":"1s920ms","call":"delete-node","do":"busy","group":"other","skip":7,"times":3}
  - {"at":"1m14s753ms","call":"undo","do":"busy","for":"12s"}
  - {"after":"fence","at":"10s794ms","call":"write-ledger","do":"busy","for":"25s"}
  - {"at":"2s57ms","before":"commit","call":"prepare","do":"busy","skip":1,"times":3}
  - {"at":"1m57s419ms","call":"undo","do":"busy","for":"1m30s"}
  - {"at":"13s970ms","call":"undo","do":"busy","times":2}
  - {"after":"commit","do":"refuse-ledger","for":"25s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
