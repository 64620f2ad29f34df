version: 1
about: The answer to an eviction comes while the watches are broken, and the drain is undone.
seed: 11026833
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"51s","builds":true,"cancels-safely":true,"delete-time":"2s","may-confuse-names":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"name":"a","nodes":4}
  - {"max":5,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"cpu":"900m","name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m9s857ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"13s358ms","before":"commit","do":"break-watch","for":"2m30s","watch":"nodes"}
  - {"after":"write","at":"20s254ms","do":"break-watch","for":"1m30s","skip":9}
  - {"at":"2m28s44ms","do":"break-watch","for":"45s","watch":"nodes"}
  - {"after":"list-pods","at":"2m54s464ms","do":"break-watch","for":"2m30s","skip":1,"watch":"budgets"}
  - {"after":"write-ledger","at":"2s625ms","do":"break-watch","for":"2m30s","skip":2,"watch":"attachments"}
  - {"at":"55s528ms","do":"hang-pods","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"54s","do":"revert-taints","for":"1m30s","group":"a"}
