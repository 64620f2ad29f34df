version: 1
about: Only a ledger that is read late can tell whose the cordon is.
seed: 2009051
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"consolidate":true,"consolidate-min-saving":"0.02/h","expander":"least-nodes","force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"35s","builds":true,"cancels-safely":true,"delete-time":"2s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"cpu":"2000m","max":6,"min":1,"name":"a","nodes":3,"price":"0.08"}
  - {"cpu":"2000m","max":6,"min":1,"name":"b","nodes":2,"price":"0.078","zone":"b"}
  - {"managed":false,"name":"other","nodes":1,"price":"0.152"}
  - {"cpu":"2000m","max":6,"memory":"8192Mi","name":"small","price":"0.092","zone":"b"}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large","nodes":1,"price":"0.216","zone":"b"}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m11s118ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"1m30s672ms","do":"strip-marks"}
  - {"at":"3s361ms","do":"strip-marks"}
  - {"at":"13s843ms","before":"fence","do":"strip-marks"}
  - {"at":"45s119ms","do":"strip-marks"}
  - {"at":"14s38ms","before":"any","do":"strip-marks","skip":12}
  - {"do":"resolve","for":"7m"}
  - {"after":"resize","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"resize","do":"crash","note":"a blind spell"}
  - {"at":"46s","do":"revert-taints","for":"1m30s","group":"b"}
