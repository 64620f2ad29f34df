version: 1
about: A leader whose clock is an hour ahead takes over a refill.
seed: 50373
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"1m","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"53s","delete-time":"2s","repeats-cut-again":true,"states":"shown"}
storage: {"rebuild-time":"20s","volumes":[{"copies":2,"first-on":3,"in-use":false,"pinned":false}]}
groups:
  - {"age":"160h","cpu":"2000m","max":2,"name":"a","nodes":1}
  - {"age":"160h","max":4,"min":1,"name":"b","nodes":1,"zone":"b"}
  - {"age":"160h","cpu":"8000m","max":9,"min":1,"name":"g1","nodes":2}
  - {"age":"160h","max":6,"name":"g2","zone":"b"}
  - {"age":"160h","cpu":"8000m","max":2,"name":"g3","nodes":1,"zone":"b"}
  - {"age":"160h","max":1,"name":"g4","zone":"b"}
  - {"age":"160h","cpu":"8000m","max":6,"min":1,"name":"g5","nodes":1}
  - {"age":"160h","cpu":"2000m","max":5,"min":1,"name":"g6","nodes":1,"zone":"b"}
workloads:
  - {"max-unavailable":1,"name":"web","one-per-node":true,"replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"3m17s97ms","do":"scale","to":9,"workload":"web"}
  - {"at":"28s174ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m8s170ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"2m40s336ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"write","at":"1m29s558ms","do":"crash","skip":1}
  - {"at":"6s828ms","before":"write","by":"30s","do":"clock-ahead","skip":6}
  - {"at":"2m47s122ms","before":"evict","do":"crash","for":"25s"}
  - {"at":"16s400ms","before":"fence","by":"30s","do":"clock-ahead"}
  - {"after":"write","at":"3m30s195ms","do":"stale-reads","for":"45s","skip":5}
  - {"after":"update-node","at":"1m36s989ms","do":"crash","for":"3s","skip":10}
  - {"at":"4s211ms","before":"write","by":"1h","do":"clock-ahead","skip":11}
  - {"at":"2m55s495ms","before":"resize","do":"crash"}
  - {"after":"write","at":"1m38s472ms","by":"30s","do":"clock-ahead","skip":11}
  - {"at":"30s886ms","before":"update-node","call":"commit","do":"repeat","for":"25s","group":"a","skip":7}
  - {"after":"fence","do":"silence"}
  - {"at":"45s","do":"not-ready","node":"a-1"}
  - {"at":"17s","call":"read-storage","do":"delay","times":3}
  - {"at":"1m5s","do":"scale","to":21,"workload":"web"}
  - {"at":"2m37s","do":"scale","to":0,"workload":"web"}
  - {"at":"1m35s","call":"commit","do":"refuse","for":"1m30s","group":"g5"}
