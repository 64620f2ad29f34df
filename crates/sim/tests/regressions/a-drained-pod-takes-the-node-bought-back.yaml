version: 1
about: Each pod that is drained lands on the node that was bought back for a buffer.
seed: 211
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","provisioning-request-max-backoff-time":"4m","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"54s","delete-time":"1m30s","repeats-cut-again":true,"states":"hidden"}
groups:
  - {"max":4,"min":1,"name":"a","nodes":3}
  - {"max":6,"min":1,"name":"b","nodes":4,"zone":"b"}
  - {"cpu":"2000m","max":4,"name":"c","nodes":1,"zone":"c"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":3,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"1800m","gang":2,"name":"gang5","replicas":0}
  - {"buffer":4,"cpu":"900m","name":"spare6","replicas":0,"selector":{"group":"c"}}
quotas:
  - {"cpu":"43000m","name":"cap"}
timeline:
  - {"at":"3m46s797ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m15s409ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"3m58s796ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"commit","at":"13s814ms","do":"erase-record"}
  - {"at":"16s970ms","before":"delete-node","do":"erase-record"}
  - {"at":"47s905ms","do":"erase-record"}
  - {"at":"15s57ms","call":"update-node","do":"repeat","times":2}
  - {"after":"commit","at":"19s785ms","do":"erase-record","skip":1}
  - {"at":"3m20s319ms","do":"erase-record"}
  - {"at":"3m58s41ms","do":"erase-record"}
  - {"at":"2m14s32ms","call":"finish","do":"repeat","for":"45s","group":"a"}
  - {"at":"4s762ms","before":"any","do":"terminate","skip":8}
  - {"at":"33s","do":"scale","to":3,"workload":"gang5"}
  - {"at":"1m10s","do":"scale","to":1,"workload":"spare6"}
  - {"at":"3m40s","do":"scale","to":0,"workload":"spare6"}
