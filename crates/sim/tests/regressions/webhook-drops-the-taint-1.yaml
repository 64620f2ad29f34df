version: 1
about: A webhook drops the taint, and the answer or the leader is lost.
seed: 1355
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"35s","can-replace":true,"cancels-safely":true,"deletes-nodes":true,"reads-existence":true,"repeats-cut-again":true,"reuses-names":true}
groups:
  - {"max":4,"name":"a","nodes":3,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":6,"min":1,"name":"b","nodes":2,"reserved-memory":"1024Mi","zone":"b"}
  - {"max":5,"name":"c","nodes":3,"reserved-memory":"1024Mi","zone":"c"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"3m54s680ms","do":"scale","to":2,"workload":"web"}
  - {"at":"1m43s826ms","do":"scale","to":4,"workload":"web"}
  - {"after":"undo","at":"1s976ms","call":"delete-node","do":"lose-reply","group":"other","skip":1,"times":3}
  - {"after":"write","at":"152ms","call":"evict","do":"delay","skip":9,"times":3}
  - {"at":"19s339ms","before":"any","call":"delete-node","do":"lose-reply","skip":7,"times":2}
  - {"at":"2m21s598ms","do":"second-leader","for":"2m30s"}
  - {"after":"commit","at":"10s738ms","call":"write","do":"delay","group":"a","skip":1,"times":3}
  - {"after":"write-ledger","at":"22s719ms","do":"not-ready","for":"3s","skip":3}
  - {"after":"commit","at":"2m13s949ms","do":"second-leader","for":"1m30s"}
  - {"after":"update-node","at":"8s33ms","do":"crash","skip":6}
  - {"after":"write","at":"2s628ms","by":"30s","do":"clock-behind","skip":12}
  - {"at":"25s772ms","call":"prepare","do":"busy","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"1m30s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"1m43s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m30s","do":"scale","to":0,"workload":"heavy"}
  - {"at":"28s","do":"revert-taints","for":"10m","group":"a"}
