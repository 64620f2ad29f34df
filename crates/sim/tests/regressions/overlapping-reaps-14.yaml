version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 22924
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"12s","cancels-safely":true,"delete-time":"2s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","reuses-names":true}
storage: {"rebuild-time":"20s","volumes":[{"copies":3,"first-on":4,"in-use":true,"pinned":false},{"copies":1,"first-on":7,"in-use":false,"pinned":false},{"copies":1,"first-on":6,"in-use":false,"pinned":false},{"copies":1,"first-on":8,"in-use":true,"pinned":false}]}
groups:
  - {"age":"84h","max":2,"min":1,"name":"a","nodes":2}
  - {"age":"84h","cpu":"2000m","min":1,"name":"b","nodes":7,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":2,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m11s484ms","do":"scale","to":2,"workload":"web"}
  - {"after":"update-node","at":"17s791ms","do":"resize","group":"a","skip":9,"to":1}
  - {"after":"undo","at":"46s964ms","do":"sicken-pod","for":"25s","skip":1,"workload":"web"}
  - {"at":"2m22s315ms","do":"resize","group":"a","to":3}
  - {"at":"3s602ms","before":"write","do":"resize","group":"a","skip":9,"to":3}
  - {"at":"1m11s640ms","do":"stale-mark"}
  - {"at":"3m57s751ms","do":"stale-mark"}
  - {"at":"5s922ms","before":"commit","do":"resize","group":"b","skip":1,"to":3}
  - {"do":"launch-duds","times":1}
  - {"at":"1m52s","do":"degrade","for":"30s","node":"b-4"}
  - {"at":"54s","do":"deadlock","for":"1m5s","node":"b-6"}
  - {"at":"48s","do":"deadlock","for":"1m5s","node":"b-7"}
  - {"at":"1m56s","do":"not-ready","node":"b-1"}
  - {"after":"commit","do":"launch-sick","for":"1m5s","times":1}
  - {"at":"18s","call":"write-storage","do":"lose-reply","times":2}
  - {"at":"5s","call":"write-storage","do":"lose-reply","times":2}
