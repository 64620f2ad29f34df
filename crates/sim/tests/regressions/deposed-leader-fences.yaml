version: 1
about: A deposed leader decides a removal, and a webhook drops the taint.
seed: 65753
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"30s","delete-time":"10s","lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true,"reuses-names":true}
groups:
  - {"max":6,"name":"a","nodes":2}
  - {"max":4,"name":"b","nodes":1,"zone":"b"}
  - {"max":5,"name":"c","nodes":2,"zone":"c"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":5}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m9s852ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m47s43ms","do":"second-leader","for":"45s"}
  - {"at":"1m46s861ms","do":"second-leader","for":"1m30s"}
  - {"at":"8s483ms","do":"erase-record"}
  - {"at":"2m12s785ms","do":"erase-record"}
  - {"at":"3m43s898ms","do":"erase-record"}
  - {"at":"3m11s768ms","before":"commit","do":"erase-record","skip":1}
  - {"at":"16s475ms","do":"erase-record"}
  - {"at":"1m20s","do":"revert-taints","for":"10m"}
