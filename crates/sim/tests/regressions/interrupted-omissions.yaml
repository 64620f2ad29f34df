version: 1
about: A listing shows a dying machine between two that leave it out.
seed: 6016
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "default"
settings: {"consolidate":true,"expander":"priority","initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"31s","builds":true,"cancels-safely":true,"delete-time":"10s","may-confuse-names":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"name":"a","nodes":4,"price":"0.232","priority":2}
  - {"cpu":"2000m","max":4,"min":1,"name":"b","nodes":4,"price":"0.076","priority":2,"zone":"b"}
  - {"cpu":"2000m","max":6,"memory":"8192Mi","name":"small","nodes":1,"price":"0.108","priority":1}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large","nodes":1,"price":"0.448","priority":1}
workloads:
  - {"cpu":"900m","name":"web","replicas":4,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m3s289ms","do":"scale","to":4,"workload":"web"}
  - {"at":"2m38s610ms","do":"partial-reads","for":"45s","group":"b"}
  - {"at":"6s375ms","before":"write","do":"partial-reads","for":"12s","skip":8}
  - {"at":"1m18s50ms","do":"partial-reads","for":"25s"}
  - {"after":"delete-node","at":"3m13s755ms","do":"partial-reads","for":"2m30s","group":"b"}
  - {"at":"55s","do":"revert-taints","for":"12s"}
