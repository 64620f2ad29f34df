version: 1
about: In a stock-out, a doomed machine registers again, and later growth makes it look like a namesake.
seed: 467
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "default"
settings: {"consolidate":true,"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"provisioning-request-initial-backoff-time":"20s","provisioning-request-max-backoff-time":"4m","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"57s","delete-time":"1m30s","reuses-names":true,"states":"hidden"}
groups:
  - {"cpu":"2000m","max":5,"min":1,"name":"a","nodes":3,"price":"0.054"}
  - {"cpu":"2000m","max":5,"name":"b","nodes":3,"price":"0.066","zone":"b"}
  - {"cpu":"1000m","max":6,"memory":"4096Mi","name":"small","nodes":1,"price":"0.05"}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large","price":"0.296","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":6,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"1800m","headroom":4,"name":"spare6","replicas":0}
quotas:
  - {"name":"cap","nodes":3,"selector":{"group":"large"}}
timeline:
  - {"at":"3m20s632ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m2s272ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m18s482ms","do":"scale","to":4,"workload":"batch"}
  - {"after":"commit","at":"3m57s438ms","do":"partial-reads","for":"12s"}
  - {"after":"commit","at":"19s557ms","do":"reregister"}
  - {"at":"3m13s775ms","do":"reregister"}
  - {"after":"update-node","at":"11s609ms","do":"partial-reads","for":"3s","skip":11}
  - {"at":"2m39s795ms","do":"reregister"}
  - {"at":"1m2s","do":"scale","to":3,"workload":"spare6"}
  - {"at":"1m19s","do":"scale","to":0,"workload":"spare6"}
  - {"do":"stock-out","for":"1m48s","group":"a"}
