version: 1
about: A rebuild takes longer than its timeout, and idle nodes hold copies of the same volumes.
seed: 30751
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"49s","builds":true,"deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"1m30s","volumes":[{"copies":1,"first-on":8,"in-use":false,"pinned":false},{"copies":2,"first-on":3,"in-use":false,"pinned":false},{"copies":2,"first-on":10,"in-use":false,"pinned":false},{"copies":2,"first-on":2,"in-use":true,"pinned":false}]}
groups:
  - {"max":4,"min":1,"name":"a","nodes":1}
  - {"max":5,"name":"b","nodes":2,"zone":"b"}
  - {"max":5,"name":"c","nodes":3,"zone":"c"}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m56s331ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"1m28s556ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m39s69ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m10s633ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"list-pods","at":"435ms","call":"read-group","do":"lose-request","skip":1,"times":2}
  - {"at":"21s705ms","before":"prepare","do":"reregister","skip":1}
  - {"at":"2m331ms","do":"reregister"}
  - {"after":"commit","at":"1m36s813ms","do":"stale-reads","for":"12s","skip":1}
  - {"at":"2m6s647ms","before":"any","do":"stale-reads","for":"3s","group":"b","skip":11}
  - {"at":"4s337ms","before":"list-pods","call":"update-node","do":"lose-request","for":"3s","group":"a"}
  - {"at":"2m52s509ms","do":"stale-reads","for":"2m30s","group":"a"}
  - {"after":"read-storage","at":"33s","do":"not-ready","for":"6m40s","skip":1}
  - {"after":"write-storage","at":"5s","do":"crash"}
  - {"call":"write-storage","do":"lose-request","times":3}
