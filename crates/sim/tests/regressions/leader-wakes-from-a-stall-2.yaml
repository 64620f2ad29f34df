version: 1
about: A leader wakes from a stall, and has yet to learn that another leads.
seed: 2000594
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"17s","can-replace":true,"cancels-safely":true,"delete-time":"10s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"cpu":"2000m","max":4,"min":1,"name":"a","nodes":3,"reserved-memory":"1024Mi"}
  - {"max":6,"min":1,"name":"b","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":5,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"1m54s122ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"1m3s139ms","do":"scale","to":2,"workload":"web"}
  - {"at":"28s216ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"commit","at":"2m12s365ms","do":"stall","for":"45s"}
  - {"at":"19s863ms","before":"write","call":"commit","do":"lose-reply","skip":7,"times":3}
  - {"after":"any","at":"13s644ms","do":"fail-launches","for":"25s","group":"b","skip":3}
  - {"at":"3m55s914ms","do":"pause-controller","for":"12s","group":"b"}
  - {"at":"2m38s322ms","do":"stall","for":"2m30s"}
  - {"after":"write","at":"1s655ms","call":"finish","do":"busy","for":"3s","skip":7}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"24s","do":"scale","to":3,"workload":"local"}
  - {"at":"10m19s","do":"scale","to":0,"workload":"local"}
  - {"at":"1m30s","do":"revert-taints","for":"1m30s"}
