version: 1
about: A leader whose clock is ahead buys for a label that only one node has.
seed: 10572
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"44s","delete-time":"1m30s","deletes-nodes":true,"repeats-cut-again":true,"states":"shown"}
groups:
  - {"max":6,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"max":6,"min":1,"name":"b","nodes":2,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":3}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
  - {"cpu":"100m","name":"tolerant","tolerates":["ToBeDeletedByClusterAutoscaler","status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating","node.kubernetes.io/unschedulable"]}
timeline:
  - {"at":"37s926ms","do":"scale","to":0,"workload":"web"}
  - {"at":"19s236ms","do":"scale","to":7,"workload":"web"}
  - {"at":"6s168ms","before":"update-node","do":"sicken-pod","for":"25s","skip":7,"workload":"web"}
  - {"at":"1m45s284ms","call":"write","do":"delay","for":"25s"}
  - {"after":"update-node","at":"1m55s316ms","do":"crash","skip":11}
  - {"at":"18s230ms","before":"list-pods","by":"2m","do":"clock-ahead","skip":1}
  - {"at":"2m26s313ms","do":"crash"}
  - {"after":"write-ledger","at":"3m16s930ms","by":"2m","do":"clock-ahead","skip":8}
  - {"after":"write","at":"23s511ms","do":"crash","skip":6}
  - {"after":"any","at":"10s880ms","by":"5s","do":"clock-ahead","skip":5}
  - {"after":"list-pods","at":"12s26ms","call":"cloud","do":"delay","skip":1,"times":1}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"2m34s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m9s","do":"scale","to":0,"workload":"local"}
