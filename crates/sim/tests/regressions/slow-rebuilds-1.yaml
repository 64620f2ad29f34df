version: 1
about: A rebuild takes longer than its timeout, and idle nodes hold copies of the same volumes.
seed: 8978
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"38s","cancels-safely":true,"delete-time":"2s","deletes-nodes":true,"repeats-cut-again":true,"states":"hidden"}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":2,"first-on":1,"in-use":false,"pinned":false},{"copies":2,"first-on":2,"in-use":true,"pinned":false},{"copies":3,"first-on":6,"in-use":false,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":5,"name":"a","nodes":4}
  - {"cpu":"2000m","max":4,"name":"b","nodes":3,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","one-per-node":true,"replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m9s822ms","do":"scale","to":0,"workload":"web"}
  - {"at":"49s15ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"1m6s903ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m2s274ms","do":"not-ready","for":"45s"}
  - {"at":"1s398ms","before":"resize","call":"delete-node","do":"delay","group":"b","times":3}
  - {"at":"3m36s169ms","do":"rival-taint"}
  - {"at":"3m59s875ms","do":"rival-taint"}
  - {"after":"commit","at":"1s711ms","call":"cloud","do":"delay","times":3}
  - {"after":"fence","at":"23s579ms","call":"prepare","do":"delay","for":"3s","skip":1}
  - {"after":"fence","at":"22s383ms","do":"not-ready","for":"2m30s","skip":1}
  - {"at":"3m10s227ms","before":"commit","do":"not-ready","for":"2m30s"}
  - {"at":"39s857ms","call":"commit","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"8s","do":"crash"}
  - {"at":"18s","call":"read-storage","do":"lose-request","times":2}
