version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 28392
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"45s","builds":true,"cancels-safely":true,"delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"age":"160h","max":6,"min":5,"name":"a","nodes":6}
  - {"cpu":"2000m","min":7,"name":"b","nodes":7}
  - {"age":"84h","max":6,"min":2,"name":"c","nodes":3}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":17}
timeline:
  - {"at":"2m11s976ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m37s501ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"2m9s623ms","do":"scale","to":5,"workload":"batch"}
  - {"after":"evict","at":"3m6s139ms","do":"strip-marks"}
  - {"at":"5s335ms","do":"strip-marks"}
  - {"at":"2m7s","do":"not-ready","node":"c-1"}
  - {"at":"2m44s","do":"silence","for":"6m40s","node":"b-3"}
  - {"at":"1m25s","do":"partition","group":"c"}
  - {"at":"1m29s","do":"declare-faulty","for":"1m40s","node":"c-1"}
