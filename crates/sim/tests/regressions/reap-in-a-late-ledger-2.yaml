version: 1
about: A reap in flight is found in a ledger that is read late.
seed: 6451
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"14s","cancels-safely":true,"delete-time":"10s","lists-serials":true,"removal":"mark-then-decrement","reuses-names":true}
groups:
  - {"max":4,"name":"a","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":6,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"100m","name":"anchor","one-per-node":true}
timeline:
  - {"at":"2m32s970ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m44s337ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"42s294ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"41s839ms","call":"update-node","do":"lose-reply","for":"12s","group":"a"}
  - {"after":"update-node","at":"1m56s635ms","do":"stock-out","for":"3s","skip":12}
  - {"after":"write","at":"3m27s50ms","do":"stock-out","for":"1m30s","group":"a","skip":11}
  - {"after":"undo","at":"22s33ms","call":"delete-node","do":"lose-reply","for":"2m30s","group":"a","skip":1}
  - {"at":"3m39s947ms","before":"commit","do":"reregister","skip":1}
  - {"after":"prepare","at":"3m49s489ms","do":"reregister","skip":1}
  - {"at":"2m22s","do":"partition","for":"6m40s","zone":"a"}
  - {"do":"launch-sick","for":"30s","times":1}
  - {"at":"41s","do":"deadlock","node":"a-1"}
  - {"at":"55s","do":"label","label":"governor.keikoproj.io/reap-unready-disabled","node":"a-1"}
  - {"after":"commit","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
  - {"after":"evict","do":"silence-watch","for":"12s","note":"a blind spell"}
  - {"after":"evict","do":"pause","for":"45s","note":"a blind spell"}
