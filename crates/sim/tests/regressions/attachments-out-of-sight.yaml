version: 1
about: No pod with a claim is evicted while the watch on attachments is behind
seed: 6026755
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"59s","delete-time":"10s","deletes-nodes":true,"repeats-cut-again":true,"states":"hidden"}
groups:
  - {"cpu":"2000m","max":6,"name":"a","nodes":4}
  - {"cpu":"2000m","max":6,"min":1,"name":"b","nodes":2,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":3,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"1m28s665ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m39s122ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m25s560ms","do":"scale","to":8,"workload":"web"}
  - {"at":"28s275ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"20s437ms","before":"list-pods","do":"break-watch","for":"2m30s","skip":1,"watch":"attachments"}
  - {"at":"2m36s370ms","do":"hold-deletes","for":"12s"}
  - {"after":"list-pods","at":"1m35s666ms","do":"hold-deletes","for":"25s","skip":1}
  - {"at":"7s726ms","call":"delete-node","do":"lose-reply","times":2}
  - {"after":"write","at":"13s451ms","do":"hold-deletes","for":"45s","group":"a","skip":1}
  - {"at":"3m52s865ms","do":"break-watch","for":"3s","watch":"nodes"}
  - {"at":"18s724ms","before":"write","call":"api","do":"lose-request","for":"25s","group":"b","skip":2}
  - {"at":"22s830ms","before":"undo","do":"break-watch","for":"2m30s","skip":1}
  - {"at":"2m29s767ms","call":"delete-node","do":"lose-reply","for":"2m30s"}
