version: 1
about: An old node of a redefined group returns to service or to its listing.
seed: 3151
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"54s","builds":true,"delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"cpu":"2000m","max":5,"min":1,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"1500m","name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"13s444ms","do":"scale","to":0,"workload":"web"}
  - {"at":"1m17s791ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m49s456ms","do":"scale","to":3,"workload":"web"}
  - {"at":"3m53s916ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m952ms","before":"write-ledger","do":"stall","for":"12s","skip":2}
  - {"after":"evict","at":"1s498ms","do":"crash","for":"3s"}
  - {"at":"53s76ms","do":"crash"}
  - {"at":"206ms","before":"write-ledger","do":"crash","skip":1}
  - {"at":"11s230ms","before":"resize","do":"stall","for":"45s","skip":1}
  - {"after":"undo","at":"18s862ms","do":"stall","for":"1m30s","skip":1}
  - {"at":"21s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"1m9s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"10m21s","do":"scale","to":0,"workload":"heavy"}
  - {"at":"1m29s","do":"revert-taints","for":"1m30s"}
