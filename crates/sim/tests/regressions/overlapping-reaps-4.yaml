version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 4768
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"12s","cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"max":1,"name":"a","nodes":1}
  - {"age":"84h","max":7,"min":3,"name":"b","nodes":4}
workloads:
  - {"name":"web","one-per-node":true,"replicas":3,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":4}
timeline:
  - {"at":"2m15s597ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"1m24s561ms","do":"scale","to":5,"workload":"batch"}
  - {"after":"any","at":"1m7s691ms","do":"not-ready","for":"2m30s","skip":8}
  - {"after":"write","at":"20s480ms","do":"launch-duds","for":"12s","skip":3}
  - {"after":"fence","at":"2m28s346ms","do":"crash"}
  - {"after":"commit","at":"3m6s360ms","do":"launch-duds","for":"3s"}
  - {"at":"2m24s421ms","before":"write","do":"crash","skip":10}
  - {"at":"1m38s246ms","do":"launch-duds","for":"45s","group":"b"}
  - {"at":"25s502ms","call":"resize","do":"refuse","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"do":"launch-duds","for":"6m40s","times":3}
  - {"do":"launch-sick","for":"1m15s","times":2}
  - {"at":"2m34s","do":"not-ready","for":"1m5s","node":"a-1"}
  - {"at":"2m25s","do":"reclaim","nodes":6}
  - {"after":"resize","do":"partition","for":"1m40s","zone":"a"}
  - {"at":"49s","do":"declare-faulty","node":"a-1"}
