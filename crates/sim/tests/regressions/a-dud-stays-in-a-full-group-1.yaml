version: 1
about: A machine that never joined cannot be removed, and its group has nodes to reap.
seed: 9108708
start: "2027-04-03T14:57:52Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-flappy":true,"reap-force":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["underused","unknown","flappy","tainted"],"name":"1","nodes-per-group":"1","windows":["sat sun 01:32-01:45 Australia/Lord_Howe","sun 01:59-01:30 Australia/Lord_Howe"]}
cloud: {"boot-time":"45s","cancels-safely":true,"delete-time":"2s","states":"shown"}
storage: {"rebuild-time":"20s","volumes":[{"copies":2,"first-on":5,"in-use":true,"pinned":false},{"copies":1,"first-on":2,"in-use":false,"pinned":false}]}
groups:
  - {"age":"160h","cpu":"2000m","max":4,"min":4,"name":"a","nodes":4}
  - {"age":"84h","cpu":"2000m","max":6,"min":5,"name":"b","nodes":5,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":9}
timeline:
  - {"at":"2m11s220ms","do":"scale","to":2,"workload":"web"}
  - {"at":"2m11s324ms","do":"scale","to":1,"workload":"web"}
  - {"at":"3m25s919ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m54s500ms","do":"scale","to":2,"workload":"batch"}
  - {"after":"write","at":"10s372ms","call":"delete-node","do":"delay","group":"b","skip":11,"times":3}
  - {"after":"commit","at":"901ms","call":"write","do":"delay","times":3}
  - {"after":"write","at":"2s311ms","call":"resize","do":"delay","skip":6,"times":3}
  - {"after":"undo","at":"4s496ms","call":"commit","do":"delay","skip":1,"times":3}
  - {"after":"fence","at":"3s351ms","call":"update-node","do":"delay","skip":1,"times":1}
  - {"at":"3s736ms","before":"commit","call":"finish","do":"delay","for":"45s","group":"b","skip":1}
  - {"after":"write","at":"11s36ms","call":"write-ledger","do":"delay","for":"3s","group":"a","skip":6}
  - {"at":"3m54s319ms","before":"write","do":"second-leader","for":"12s","skip":11}
  - {"do":"launch-duds","times":3}
  - {"after":"list-pods","do":"launch-sick","for":"1m15s","skip":1,"times":3}
  - {"at":"3m4s","do":"partition","for":"3m20s","zone":"b"}
  - {"at":"1m43s","do":"declare-faulty","node":"a-4"}
  - {"after":"list-pods","do":"preempt"}
  - {"after":"prepare","do":"pause","for":"6m40s","group":"a"}
  - {"at":"1m39s","do":"remove","for":"6m40s","node":"a-2"}
  - {"at":"38s","do":"remove","for":"45s","node":"b-1"}
  - {"after":"write-storage","at":"4s","do":"not-ready","for":"20s","skip":2}
  - {"at":"29s","do":"preempt"}
