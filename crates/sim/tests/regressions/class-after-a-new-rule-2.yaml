version: 1
about: A purchase that did not help is remembered when a rule begins to read a label
seed: 6019952
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"29s","delete-time":"1m30s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"shown"}
groups:
  - {"max":4,"name":"a","nodes":1,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":5,"name":"b","nodes":2,"reserved-memory":"1024Mi","zone":"b"}
  - {"max":5,"name":"c","nodes":1,"reserved-memory":"1024Mi","zone":"c"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":0,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"2m33s372ms","do":"scale","to":5,"workload":"web"}
  - {"at":"3m46s323ms","do":"taint"}
  - {"do":"resolve","for":"7m"}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"2m3s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m31s","do":"scale","to":0,"workload":"local"}
