version: 1
about: A delete lands late, under a leader whose clock is an hour ahead.
seed: 4010772
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"57s","can-replace":true,"delete-time":"1m30s","deletes-nodes":true,"lists-serials":true,"repeats-cut-again":true,"reuses-names":true}
groups:
  - {"max":5,"min":1,"name":"a","nodes":2}
  - {"max":4,"name":"b","nodes":3,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","spread":["zone"],"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m41s458ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"1m56s42ms","call":"finish","do":"lose-request","for":"45s","group":"b"}
  - {"at":"2s109ms","before":"commit","call":"read-group","do":"lose-request","times":1}
  - {"at":"19s468ms","before":"write-ledger","do":"crash","for":"12s"}
  - {"at":"3m45s633ms","by":"5s","do":"clock-ahead"}
  - {"after":"commit","at":"6s900ms","do":"crash"}
  - {"at":"1m57s179ms","before":"write","by":"1h","do":"clock-ahead"}
  - {"at":"635ms","before":"fence","call":"commit","do":"delay-past-window","for":"2m30s"}
