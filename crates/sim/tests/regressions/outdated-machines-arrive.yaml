version: 1
about: Machines of an earlier definition join after their group is made larger.
seed: 20469
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"22s","cancels-safely":true,"delete-time":"10s","deletes-nodes":true,"may-confuse-names":true,"repeats-cut-again":true,"states":"shown"}
groups:
  - {"cpu":"2000m","max":5,"name":"a","nodes":3,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":4,"min":1,"name":"b","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":11,"name":"g1","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"8000m","max":9,"min":1,"name":"g2","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"2000m","max":1,"name":"g3","reserved-memory":"1024Mi"}
  - {"max":7,"name":"g4","reserved-memory":"1024Mi"}
  - {"min":1,"name":"g5","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"8000m","max":7,"name":"g6","reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"8000m","max":3,"name":"g7","reserved-memory":"1024Mi"}
  - {"cpu":"8000m","max":5,"name":"g8","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"8000m","max":4,"min":1,"name":"g9","nodes":2,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":6,"min":1,"name":"g10","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"8000m","max":1,"name":"g11","reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","one-per-node":true,"replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"2m2s463ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m17s800ms","call":"write-ledger","do":"lose-reply","for":"2m30s","group":"b"}
  - {"at":"22s895ms","call":"write","do":"lose-reply","group":"other","times":1}
  - {"at":"21s86ms","call":"cloud","do":"lose-reply","times":1}
  - {"at":"6s572ms","before":"commit","call":"list-pods","do":"lose-reply","skip":1,"times":2}
  - {"at":"3m30s441ms","call":"read-group","do":"lose-reply","for":"3s"}
  - {"at":"55s891ms","call":"any","do":"lose-reply","for":"3s","group":"other"}
  - {"at":"3s341ms","call":"resize","do":"lose-reply","for":"25s","group":"other"}
  - {"at":"15s290ms","call":"update-node","do":"lose-reply","times":1}
  - {"at":"53s","do":"scale","to":31,"workload":"web"}
  - {"at":"2m38s","do":"scale","to":0,"workload":"web"}
  - {"at":"1m8s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"1m19s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m8s","do":"scale","to":0,"workload":"heavy"}
