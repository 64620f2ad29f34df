version: 1
about: Two small nodes differ from a large one only by memory that is reserved.
seed: 2001450
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"consolidate":true,"consolidate-min-saving":"0%","expander":"least-nodes","initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"47s","can-replace":true,"delete-time":"10s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"max":6,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"max":6,"name":"b","nodes":2,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"2000m","max":6,"memory":"8192Mi","name":"small"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":6,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"2m30s676ms","do":"scale","to":5,"workload":"web"}
  - {"after":"evict","at":"9s705ms","do":"forge-record","skip":1}
  - {"after":"write","at":"17s924ms","do":"stale-mark","skip":8}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"2m15s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m29s","do":"scale","to":0,"workload":"local"}
