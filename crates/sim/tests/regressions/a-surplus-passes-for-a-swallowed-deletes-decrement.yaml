version: 1
about: A delete is accepted and does nothing, while short listings leave a dying sibling out and show it again.
seed: 22023566
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"49s","delete-time":"1m30s","deletes-nodes":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"cpu":"2000m","max":5,"name":"a","nodes":2}
  - {"cpu":"2000m","max":6,"name":"b","nodes":4,"zone":"b"}
  - {"cpu":"8000m","max":2,"name":"g1","zone":"b"}
  - {"cpu":"2000m","max":6,"name":"g2","zone":"b"}
  - {"max":8,"name":"g3","nodes":2,"zone":"b"}
  - {"max":4,"min":1,"name":"g4","nodes":1,"zone":"b"}
  - {"cpu":"8000m","max":9,"name":"g5","nodes":2,"zone":"b"}
  - {"max":1,"name":"g6","zone":"b"}
  - {"cpu":"8000m","max":6,"name":"g7","nodes":1,"zone":"b"}
  - {"cpu":"8000m","max":9,"min":1,"name":"g8","nodes":2,"zone":"b"}
  - {"cpu":"8000m","max":3,"name":"g9","zone":"b"}
workloads:
  - {"name":"web","replicas":2,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"3m49s107ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"1m6s437ms","do":"scale","to":0,"workload":"web"}
  - {"after":"list-pods","at":"3m2s621ms","call":"prepare","do":"delay","for":"45s"}
  - {"at":"16s584ms","before":"prepare","call":"commit","do":"swallow","skip":1,"times":1}
  - {"at":"3m46s945ms","call":"commit","do":"swallow","for":"25s","group":"a"}
  - {"after":"commit","at":"34s184ms","do":"partial-reads","for":"1m30s","skip":1}
  - {"do":"resolve","for":"7m"}
  - {"at":"1m32s","do":"scale","to":19,"workload":"web"}
  - {"at":"25s","do":"scale","to":6,"workload":"web"}
