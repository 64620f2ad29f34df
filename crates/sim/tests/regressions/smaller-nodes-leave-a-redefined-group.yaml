version: 1
about: A group is redefined with smaller machines, and those leave again while its older ones stay.
seed: 24771543
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"18s","cancels-safely":true,"may-confuse-names":true,"repeats-cut-again":true,"states":"shown"}
groups:
  - {"max":4,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"max":4,"min":1,"name":"b","nodes":3,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":6,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"1m30s426ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"48s311ms","do":"scale","to":1,"workload":"web"}
  - {"at":"3m54s261ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m18s27ms","do":"hide-ids","for":"2m30s"}
  - {"at":"3m25s112ms","do":"forge-record"}
  - {"at":"2m57s1ms","do":"sicken-pod","for":"45s","workload":"web"}
  - {"after":"write","at":"20s507ms","do":"hide-ids","for":"12s","group":"a"}
  - {"at":"1m49s22ms","before":"update-node","do":"lose-ledger","skip":6}
  - {"after":"delete-node","at":"2m50s645ms","do":"forge-record"}
  - {"at":"14s762ms","before":"write","do":"hide-ids","for":"45s"}
  - {"at":"10s","cpu":"2000m","do":"redefine","group":"a"}
  - {"at":"40s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"10m10s","do":"scale","to":0,"workload":"heavy"}
  - {"after":"fence","do":"refuse-ledger","for":"45s","note":"a blind spell"}
  - {"after":"fence","do":"crash","note":"a blind spell"}
  - {"at":"34s","do":"revert-taints","for":"12s","group":"b"}
