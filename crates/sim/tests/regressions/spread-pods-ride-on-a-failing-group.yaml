version: 1
about: Other pods keep a failing group buying, and pods that spread over zones count on its nodes.
seed: 11090456
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"34s","cancels-safely":true,"delete-time":"1m30s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"max":5,"min":1,"name":"a","nodes":4}
  - {"cpu":"2000m","max":6,"name":"b","nodes":2,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","one-per-node":true,"replicas":5,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"48s836ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m28s503ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"34s291ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m28s165ms","do":"scale","to":8,"workload":"web"}
  - {"at":"2m59s867ms","call":"write","do":"delay","for":"12s","group":"b"}
  - {"after":"any","at":"8s993ms","do":"crash","for":"1m30s"}
  - {"at":"17s846ms","call":"undo","do":"delay","times":2}
  - {"after":"update-node","at":"1s29ms","call":"commit","do":"delay","times":2}
  - {"at":"44s88ms","call":"resize","do":"refuse","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
