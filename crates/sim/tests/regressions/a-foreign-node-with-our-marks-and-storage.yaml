version: 1
about: A Node outside every group has marks of a removal, and a storage record.
seed: 2242
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"54s","can-replace":true,"delete-time":"1m30s","deletes-nodes":true}
storage: {"rebuild-time":"1m30s","volumes":[{"copies":2,"first-on":11,"in-use":true,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":5,"name":"a","nodes":4}
  - {"max":4,"name":"b","nodes":1,"zone":"b"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":4,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m4s531ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"11s851ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m24s477ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m49s285ms","do":"scale","to":1,"workload":"web"}
  - {"at":"1m13s148ms","do":"forge-record"}
  - {"after":"delete-node","at":"3m17s824ms","do":"forge-record"}
  - {"after":"delete-node","at":"3m42s310ms","do":"stall","for":"2m30s"}
  - {"at":"20s534ms","before":"resize","do":"stall","for":"25s","skip":1}
  - {"at":"1m6s230ms","do":"forge-record"}
  - {"after":"commit","at":"11s299ms","do":"forge-record","skip":1}
  - {"after":"evict","at":"4s54ms","do":"forge-record"}
  - {"at":"12s696ms","before":"write","do":"forge-record","skip":4}
  - {"at":"2m57s","do":"remove","for":"45s","node":"b-1"}
  - {"after":"write-storage","at":"37s","do":"not-ready","for":"6m40s","skip":3}
