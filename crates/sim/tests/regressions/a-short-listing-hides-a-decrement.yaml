version: 1
about: A successor with no ledger settles a delete by listings that are short.
seed: 11063907
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"37s","cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"states":"hidden"}
groups:
  - {"max":4,"name":"a","nodes":4}
  - {"max":6,"name":"b","nodes":2,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":4,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"1m28s481ms","do":"scale","to":0,"workload":"web"}
  - {"at":"3m14s331ms","do":"scale","to":2,"workload":"web"}
  - {"at":"2m29s900ms","do":"partial-reads","for":"12s"}
  - {"at":"2m12s287ms","do":"partial-reads","for":"45s"}
  - {"at":"39s919ms","do":"partial-reads","for":"25s"}
  - {"at":"1m10s288ms","do":"partial-reads","for":"1m30s"}
  - {"after":"commit","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
