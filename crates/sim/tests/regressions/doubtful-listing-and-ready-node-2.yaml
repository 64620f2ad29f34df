version: 1
about: Two short listings leave out a living machine, just after its group's listings or another delete have given cause for doubt.
seed: 24431645
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"21s","builds":true,"delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"min":1,"name":"a","nodes":3,"reserved-memory":"1024Mi"}
  - {"max":6,"name":"b","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"3m29s914ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"1m44s683ms","do":"scale","to":3,"workload":"web"}
  - {"at":"2m14s797ms","do":"scale","to":1,"workload":"web"}
  - {"at":"4s65ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"16s488ms","call":"commit","do":"swallow","times":1}
  - {"after":"commit","at":"2s364ms","call":"resize","do":"swallow","times":1}
  - {"after":"list-pods","at":"10s583ms","call":"resize","do":"swallow","group":"b","skip":1,"times":1}
  - {"at":"3m34s779ms","do":"partial-reads","for":"1m30s"}
  - {"do":"resolve","for":"7m"}
  - {"at":"3s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"25s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"10m3s","do":"scale","to":0,"workload":"heavy"}
  - {"after":"commit","do":"refuse-ledger","for":"8s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
