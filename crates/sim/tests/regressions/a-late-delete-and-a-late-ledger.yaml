version: 1
about: A delete that was given up lands, and the successor reads of that only afterwards.
seed: 9016426
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"44s","delete-time":"1m30s","reuses-names":true,"states":"shown"}
groups:
  - {"max":6,"name":"a","nodes":2}
  - {"max":4,"min":1,"name":"b","nodes":4,"zone":"b"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"900m","name":"web","replicas":3,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m23s866ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m30s511ms","do":"scale","to":1,"workload":"web"}
  - {"at":"30s848ms","do":"scale","to":1,"workload":"web"}
  - {"after":"evict","at":"11s980ms","call":"commit","do":"delay-past-window","for":"3s","skip":1}
  - {"at":"3s580ms","before":"write-ledger","call":"commit","do":"delay-past-window","skip":6,"times":3}
  - {"after":"write-ledger","at":"3s565ms","call":"resize","do":"delay-past-window","for":"12s","group":"a","skip":10}
  - {"at":"17s353ms","before":"undo","call":"commit","do":"delay-past-window","for":"45s","group":"a"}
  - {"at":"17s707ms","call":"commit","do":"delay-past-window","times":3}
  - {"at":"5s728ms","call":"commit","do":"delay-past-window","times":3}
  - {"after":"evict","at":"16s390ms","call":"commit","do":"delay-past-window","times":3}
  - {"at":"1s67ms","before":"list-pods","call":"commit","do":"delay-past-window","for":"1m30s","skip":1}
  - {"at":"14s529ms","before":"resize","call":"commit","do":"delay-past-window","group":"a","times":3}
  - {"after":"commit","do":"refuse-ledger","for":"45s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
