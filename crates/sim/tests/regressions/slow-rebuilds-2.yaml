version: 1
about: A rebuild takes longer than its timeout, and idle nodes hold copies of the same volumes.
seed: 23628
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"23s","can-replace":true,"cancels-safely":true,"delete-time":"2s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":1,"first-on":8,"in-use":true,"pinned":false},{"copies":1,"first-on":3,"in-use":true,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":4,"min":1,"name":"a","nodes":3}
  - {"cpu":"2000m","max":6,"name":"b","nodes":2,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m44s11ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"1m21s640ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m52s689ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"607ms","before":"update-node","call":"resize","do":"lose-request","skip":5,"times":3}
  - {"at":"22s438ms","call":"commit","do":"lose-request","group":"a","times":2}
  - {"at":"1s160ms","before":"commit","call":"finish","do":"lose-request","times":1}
  - {"at":"4s967ms","call":"commit","do":"lose-request","group":"b","times":3}
  - {"at":"3m20s635ms","call":"commit","do":"lose-request","for":"12s"}
  - {"at":"16s135ms","call":"resize","do":"lose-request","group":"b","times":3}
  - {"at":"9s339ms","before":"write","call":"read-group","do":"lose-request","skip":4,"times":2}
  - {"at":"49s716ms","call":"commit","do":"refuse","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"5s","call":"write-storage","do":"delay","times":1}
