version: 1
about: Rival leaders rewrite one record.
seed: 1513
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"31s","deletes-nodes":true,"repeats-cut-again":true,"states":"hidden"}
groups:
  - {"age":"84h","max":8,"min":4,"name":"a","nodes":5}
  - {"age":"84h","max":7,"min":3,"name":"b","nodes":4}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":10}
timeline:
  - {"at":"52s612ms","do":"scale","to":0,"workload":"web"}
  - {"at":"49s338ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m44s99ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m31s726ms","do":"second-leader","for":"12s"}
  - {"after":"delete-node","at":"18s620ms","do":"second-leader","for":"25s","skip":1}
  - {"at":"3m47s249ms","before":"list-pods","call":"write","do":"repeat","for":"3s","skip":1}
  - {"after":"resize","at":"20s349ms","call":"finish","do":"repeat","times":3}
  - {"at":"15s297ms","before":"update-node","do":"second-leader","for":"2m30s","skip":12}
  - {"at":"22s270ms","before":"resize","do":"second-leader","for":"45s","skip":1}
  - {"after":"update-node","at":"33s691ms","do":"second-leader","for":"1m30s","skip":5}
  - {"at":"3m15s345ms","do":"second-leader","for":"1m30s"}
  - {"at":"2m30s","do":"deadlock","node":"b-2"}
  - {"at":"35s","do":"silence","node":"other-1"}
  - {"after":"evict","do":"silence","for":"3m20s","skip":1}
