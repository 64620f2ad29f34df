version: 1
about: With no ledger, a new leader's own growth brings the size back to what it was before its predecessor's delete.
seed: 24881608
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"25s","delete-time":"1m30s","deletes-nodes":true,"states":"hidden"}
groups:
  - {"max":5,"name":"a","nodes":2}
  - {"cpu":"2000m","max":5,"min":1,"name":"b","nodes":3,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"name":"web","replicas":3,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"3m9s699ms","do":"scale","to":0,"workload":"web"}
  - {"at":"27s211ms","do":"scale","to":0,"workload":"web"}
  - {"at":"54s430ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"9s163ms","before":"write","do":"cordon","skip":3}
  - {"at":"32s98ms","do":"fail-launches","for":"3s"}
  - {"at":"23s251ms","before":"delete-node","do":"cordon","skip":1}
  - {"after":"fence","at":"4s346ms","do":"fail-launches","for":"3s","group":"a"}
  - {"after":"commit","at":"669ms","do":"crash","skip":1}
  - {"at":"1m25s483ms","do":"partial-reads","for":"3s","group":"a"}
  - {"after":"update-node","at":"15s670ms","do":"fail-launches","for":"1m30s","skip":3}
  - {"after":"list-pods","at":"2m20s456ms","do":"cordon","skip":1}
  - {"at":"31s913ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
