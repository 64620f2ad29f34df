version: 1
about: The answer to our cordon is lost, and a webhook drops the taint, in a removal that was only found.
seed: 24998231
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"52s","can-replace":true,"lists-all":true,"reads-existence":true,"repeats-cut-again":true}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":1,"first-on":9,"in-use":true,"pinned":false}]}
groups:
  - {"max":5,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"max":6,"name":"b","nodes":2,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"40s747ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"40s672ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"1m5s853ms","do":"forge-record"}
  - {"after":"list-pods","at":"17s997ms","do":"forge-record","skip":1}
  - {"at":"3m36s359ms","call":"commit","do":"delay","for":"3s"}
  - {"at":"18s677ms","call":"api","do":"delay","for":"2m30s"}
  - {"at":"29s","do":"not-ready","for":"20s"}
  - {"at":"34s","do":"not-ready","for":"20s"}
  - {"call":"read-storage","do":"delay","times":2}
  - {"at":"1m46s","cpu":"2000m","do":"redefine","group":"a"}
  - {"at":"2m23s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m46s","do":"scale","to":0,"workload":"heavy"}
  - {"at":"1m5s","do":"revert-taints","for":"12s","group":"a"}
