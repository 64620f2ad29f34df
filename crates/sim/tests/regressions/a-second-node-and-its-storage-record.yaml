version: 1
about: A doomed machine with a storage record registers again while the ledger cannot be read.
seed: 11003136
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "default"
settings: {"consolidate":true,"consolidate-min-saving":"0.02/h","daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"expander":"least-nodes","flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-flappy":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"34s","can-replace":true,"delete-time":"10s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","reuses-names":true}
storage: {"closed-by-hand":2,"rebuild-time":"1m30s","volumes":[{"copies":1,"first-on":10,"in-use":false,"pinned":false},{"copies":3,"first-on":0,"in-use":false,"pinned":false},{"copies":1,"first-on":5,"in-use":false,"pinned":false}]}
groups:
  - {"age":"160h","cpu":"2000m","max":9,"min":5,"name":"a","nodes":6,"price":"0.05"}
  - {"age":"160h","cpu":"2000m","max":5,"min":4,"name":"b","nodes":4,"price":"0.114","zone":"b"}
  - {"cpu":"1000m","max":6,"memory":"4096Mi","name":"small","nodes":1,"price":"0.049","zone":"b"}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":2,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":9}
timeline:
  - {"at":"3s552ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"2m51s307ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"58s367ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"2m31s394ms","do":"scale","to":0,"workload":"web"}
  - {"after":"commit","at":"9s41ms","do":"reregister"}
  - {"at":"949ms","before":"commit","do":"preempt","skip":1}
  - {"at":"1m29s237ms","do":"preempt"}
  - {"at":"2m36s552ms","do":"preempt"}
  - {"at":"33s620ms","do":"preempt"}
  - {"after":"commit","at":"10s97ms","do":"crash","skip":1}
  - {"at":"1m11s","do":"degrade","node":"a-3"}
  - {"at":"1m5s","do":"not-ready","for":"6m40s","node":"b-4"}
  - {"after":"evict","do":"cancel","for":"12s","skip":1}
  - {"after":"write-storage","at":"26s","do":"not-ready","for":"6m40s","skip":2}
  - {"after":"write-storage","at":"6s","do":"crash","skip":4}
  - {"after":"commit","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
