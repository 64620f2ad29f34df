version: 1
about: A group gets a second delete before a reading has judged its first.
seed: 3186
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"12s","builds":true,"cancels-safely":true,"delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"cpu":"2000m","max":6,"name":"a","nodes":1}
  - {"max":5,"name":"b","nodes":1,"zone":"b"}
  - {"cpu":"2000m","max":4,"name":"c","nodes":1,"zone":"c"}
  - {"cpu":"2000m","max":9,"name":"g1","nodes":4,"zone":"b"}
  - {"max":6,"name":"g2"}
  - {"cpu":"2000m","max":8,"name":"g3","nodes":1,"zone":"b"}
  - {"max":12,"min":1,"name":"g4","nodes":4,"zone":"b"}
  - {"cpu":"8000m","name":"g5","nodes":4,"zone":"b"}
  - {"cpu":"8000m","max":8,"min":1,"name":"g6","nodes":1,"zone":"b"}
workloads:
  - {"name":"web","replicas":6,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m26s297ms","do":"scale","to":1,"workload":"web"}
  - {"at":"3m17s207ms","do":"partial-reads","for":"45s"}
  - {"after":"commit","at":"2s200ms","call":"commit","do":"swallow","group":"c","skip":1,"times":3}
  - {"after":"resize","at":"1m9s459ms","do":"partial-reads","for":"1m30s","group":"b","skip":1}
  - {"after":"write","at":"2m7s793ms","call":"commit","do":"swallow","for":"25s","skip":5}
  - {"after":"resize","at":"1m9s459ms","do":"partial-reads","for":"1m30s","group":"g3","skip":1}
  - {"after":"resize","at":"1m9s459ms","do":"partial-reads","for":"1m30s","group":"g6","skip":1}
  - {"at":"2m18s","do":"scale","to":30,"workload":"web"}
  - {"at":"2m43s","do":"scale","to":1,"workload":"web"}
  - {"at":"52s","call":"commit","do":"refuse","for":"1m30s","group":"b"}
