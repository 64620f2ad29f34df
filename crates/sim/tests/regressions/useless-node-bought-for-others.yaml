version: 1
about: A pod that no new node can hold waits while its group grows for other pods.
seed: 101718
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"12s","cancels-safely":true,"delete-time":"1m30s","lists-all":true,"reads-existence":true}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":1,"first-on":1,"in-use":false,"pinned":false},{"copies":2,"first-on":0,"in-use":true,"pinned":false},{"copies":1,"first-on":10,"in-use":false,"pinned":false},{"copies":2,"first-on":5,"in-use":false,"pinned":false}]}
groups:
  - {"max":5,"min":1,"name":"a","nodes":1,"reserved-memory":"1024Mi"}
  - {"max":5,"min":1,"name":"b","nodes":4,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"3m57s146ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"1m12s431ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m53s153ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"1m35s393ms","do":"scale","to":1,"workload":"web"}
  - {"at":"23s231ms","call":"delete-node","do":"repeat","group":"a","times":3}
  - {"at":"2m46s782ms","before":"write","do":"hold-deletes","for":"25s","skip":9}
  - {"at":"45s402ms","before":"resize","call":"read-group","do":"repeat","for":"45s","skip":1}
  - {"after":"write-storage","at":"16s","do":"preempt","skip":2}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"2m18s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m32s","do":"scale","to":0,"workload":"local"}
