version: 1
about: A reap does not take the machine of an earlier launch for its own
seed: 4005708
start: "2027-03-14T06:59:32Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"consolidate":true,"consolidate-min-saving":"0%","daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes":"10%","windows":["mon tue wed thu fri sat sun 06:20-02:00 America/New_York","mon tue wed thu fri sat sun 01:59-22:40 America/New_York"]}
cloud: {"boot-time":"50s","cancels-safely":true,"delete-time":"10s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"age":"84h","cpu":"2000m","max":8,"min":4,"name":"a","nodes":5,"reserved-memory":"1024Mi"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
  - {"cpu":"1000m","max":6,"memory":"4096Mi","name":"small","nodes":1}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":0}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":6}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"1m47s968ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1s282ms","do":"erase-record"}
  - {"at":"3m10s336ms","do":"stale-mark"}
  - {"at":"23s381ms","call":"commit","do":"busy","group":"other","times":1}
  - {"at":"2m28s407ms","do":"rival-taint"}
  - {"at":"1m54s384ms","do":"erase-record"}
  - {"after":"resize","at":"2m15s488ms","do":"break-watch","for":"12s","skip":1,"watch":"attachments"}
  - {"at":"49s287ms","call":"write-ledger","do":"busy","for":"25s"}
  - {"after":"write","at":"8s538ms","do":"cordon","skip":11}
  - {"at":"3m7s58ms","do":"cordon"}
  - {"at":"2m26s","do":"partition","group":"other"}
  - {"at":"3m14s","do":"silence","for":"30s","node":"a-5"}
  - {"at":"1m40s","do":"not-ready","for":"1m40s","node":"a-5"}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"31s","do":"scale","to":3,"workload":"local"}
  - {"at":"10m4s","do":"scale","to":0,"workload":"local"}
