version: 1
about: A machine is detached from a group at its minimum while another is being removed.
seed: 7036825
start: "2027-03-14T06:59:38Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","unready","unknown","old","condition","unjoined"],"name":"1","nodes-per-group":"1","windows":["mon tue wed thu fri sat sun 02:30-22:40 America/New_York"]}
  - {"causes":["underused","unknown","old","tainted","unjoined"],"groups":["a"],"name":"2","nodes":"100%","windows":["sun 03:00-02:30 America/New_York"]}
cloud: {"boot-time":"38s","delete-time":"2s","reads-existence":true,"repeats-cut-again":true}
groups:
  - {"age":"160h","cpu":"2000m","max":6,"min":5,"name":"a","nodes":5}
  - {"max":5,"min":4,"name":"b","nodes":5}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":9}
timeline:
  - {"at":"2m5s604ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m48s891ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"2m45s289ms","do":"partial-reads","for":"2m30s"}
  - {"after":"write-ledger","at":"3s293ms","do":"erase-record","skip":11}
  - {"at":"2m3s280ms","do":"detach"}
  - {"at":"7s562ms","before":"resize","do":"partial-reads","for":"1m30s","group":"b","skip":1}
  - {"at":"50s765ms","do":"partial-reads","for":"12s","group":"b"}
  - {"at":"2m39s299ms","do":"partial-reads","for":"12s"}
  - {"at":"16s800ms","before":"update-node","do":"erase-record","skip":9}
  - {"at":"11s362ms","before":"commit","do":"hide-ids","for":"25s","group":"b"}
  - {"after":"list-pods","do":"silence"}
  - {"at":"16s","do":"not-ready","for":"1m40s","node":"a-4"}
  - {"at":"1m53s","do":"flap","node":"a-1","times":3}
  - {"do":"resolve","for":"7m"}
