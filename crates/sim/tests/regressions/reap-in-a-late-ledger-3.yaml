version: 1
about: A reap in flight is found in a ledger that is read late.
seed: 6458
start: "2027-03-14T06:56:56Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["flappy","old","condition"],"name":"1","nodes":"1"}
  - {"groups":["a"],"name":"2","nodes-per-group":"1"}
cloud: {"boot-time":"48s","builds":true,"delete-time":"2s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"closed-by-hand":2,"denies-deletes":true,"rebuild-time":"20s","volumes":[{"copies":2,"first-on":1,"in-use":false,"pinned":false},{"copies":2,"first-on":2,"in-use":false,"pinned":false},{"copies":3,"first-on":7,"in-use":false,"pinned":false},{"copies":2,"first-on":7,"in-use":false,"pinned":false}]}
groups:
  - {"age":"84h","cpu":"2000m","max":6,"min":1,"name":"a","nodes":5}
  - {"age":"84h","max":6,"name":"b","nodes":6,"zone":"b"}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":5}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":10}
timeline:
  - {"at":"2m27s528ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"3m27s293ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"10s722ms","do":"scale","to":3,"workload":"web"}
  - {"at":"2m2s116ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"11s29ms","before":"evict","do":"forge-record"}
  - {"at":"27s","do":"silence","node":"a-1"}
  - {"at":"1m32s","do":"silence","node":"a-5"}
  - {"at":"1m11s","do":"degrade","for":"1m15s","node":"a-3"}
  - {"at":"2m15s","do":"partition","for":"1m5s","zone":"b"}
  - {"after":"fence","do":"flap","times":2}
  - {"at":"1m52s","do":"reclaim","nodes":5}
  - {"after":"write-storage","at":"5s","do":"not-ready","for":"20s","skip":2}
  - {"after":"commit","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
  - {"at":"53s","call":"commit","do":"refuse","for":"12s","group":"b"}
