version: 1
about: A new leader finds a reap under way, and another node that is dead.
seed: 2009190
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"33s","can-replace":true,"deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"max":6,"min":3,"name":"a","nodes":3}
  - {"age":"160h","cpu":"2000m","max":8,"name":"b","nodes":5}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m48s683ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"1m16s958ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"43s396ms","do":"scale","to":1,"workload":"batch"}
  - {"after":"write","at":"39s350ms","do":"terminate","skip":11}
  - {"at":"1m31s512ms","before":"write","do":"terminate","skip":5}
  - {"at":"3m8s942ms","do":"crash"}
  - {"at":"2m53s358ms","before":"list-pods","call":"write","do":"lose-reply","for":"2m30s"}
  - {"after":"evict","at":"17s968ms","do":"crash","for":"12s"}
  - {"after":"commit","at":"3m48s452ms","do":"terminate"}
  - {"at":"2m1s","do":"flap","node":"b-4","times":2}
  - {"at":"1m28s","do":"not-ready","node":"a-2"}
  - {"after":"evict","do":"silence-watch","for":"25s","note":"a blind spell"}
