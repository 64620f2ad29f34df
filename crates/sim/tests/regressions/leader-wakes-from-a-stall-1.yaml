version: 1
about: A leader wakes from a stall, and has yet to learn that another leads.
seed: 7007243
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"54s","delete-time":"2s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"max":5,"name":"a","nodes":2}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"1500m","name":"web","spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m58s47ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"3m32s549ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"3m22s917ms","do":"scale","to":0,"workload":"web"}
  - {"at":"13s850ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"47s102ms","do":"stall","for":"1m30s"}
  - {"at":"1m31s886ms","do":"stall","for":"2m30s"}
  - {"after":"fence","at":"15s378ms","do":"stall","for":"45s"}
  - {"at":"3m3s994ms","do":"stall","for":"25s"}
  - {"after":"write","at":"20s965ms","do":"stall","for":"45s","skip":6}
  - {"at":"17s329ms","before":"any","do":"stall","for":"12s","skip":4}
  - {"after":"commit","at":"1s176ms","do":"stall","for":"12s"}
