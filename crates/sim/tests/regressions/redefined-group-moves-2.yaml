version: 1
about: A group is redefined, so that its old nodes are smaller than its next one.
seed: 5755
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "default"
settings: {"consolidate":true,"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"expander":"priority","initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"33s","cancels-safely":true,"delete-time":"1m30s","states":"shown"}
groups:
  - {"max":5,"name":"a","nodes":3,"priority":1,"reserved-memory":"1024Mi"}
  - {"max":5,"name":"b","nodes":2,"priority":1,"reserved-memory":"1024Mi","zone":"b"}
  - {"max":5,"min":1,"name":"c","nodes":1,"priority":1,"reserved-memory":"1024Mi","zone":"c"}
  - {"cpu":"2000m","max":6,"memory":"8192Mi","name":"small","nodes":1,"priority":2}
workloads:
  - {"cpu":"1500m","name":"web","replicas":2,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"10s255ms","do":"scale","to":7,"workload":"web"}
  - {"at":"1m7s174ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"1m25s501ms","do":"scale","to":5,"workload":"web"}
  - {"at":"20s286ms","before":"write","do":"second-leader","for":"45s"}
  - {"at":"3m30s147ms","do":"protect"}
  - {"at":"1m28s581ms","before":"delete-node","do":"second-leader","for":"12s"}
  - {"at":"1s182ms","before":"list-pods","do":"fail-launches","for":"25s","group":"a","skip":1}
  - {"at":"1m31s110ms","do":"fail-launches","for":"2m30s"}
  - {"at":"3s841ms","before":"write","do":"second-leader","for":"45s","skip":7}
  - {"after":"update-node","at":"21s706ms","do":"protect","skip":2}
  - {"at":"2m1s751ms","before":"undo","do":"second-leader","for":"25s","skip":1}
  - {"at":"45s","do":"remove","for":"6m40s","node":"b-2"}
  - {"at":"56s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"1m31s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"10m56s","do":"scale","to":0,"workload":"heavy"}
