version: 1
about: A marked machine registers again, and the leader dies with no ledger.
seed: 4048689
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"34s","delete-time":"2s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"cpu":"2000m","max":6,"name":"a","nodes":3}
  - {"cpu":"2000m","max":6,"name":"b","nodes":3,"zone":"b"}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":6,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"1m58s898ms","do":"scale","to":3,"workload":"web"}
  - {"at":"33s748ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m49s87ms","do":"scale","to":7,"workload":"web"}
  - {"at":"129ms","before":"write","call":"resize","do":"swallow","skip":5,"times":1}
  - {"at":"12s353ms","call":"resize","do":"swallow","group":"a","times":2}
  - {"after":"write","at":"788ms","do":"reregister","skip":3}
  - {"at":"2m4s297ms","call":"resize","do":"swallow","for":"45s"}
  - {"at":"19s112ms","before":"undo","do":"crash","for":"1m30s"}
  - {"after":"fence","at":"4s308ms","by":"2m","do":"clock-behind"}
  - {"after":"commit","at":"17s300ms","do":"lose-ledger"}
  - {"at":"168ms","before":"write","call":"resize","do":"swallow","skip":8,"times":1}
