version: 1
about: A taint that a machine brings to its second Node is not the group's
seed: 5001707
start: "2027-04-03T14:58:19Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes":"100%","windows":["sat sun 01:32-22:40 Australia/Lord_Howe","sat sun 01:45-01:32 Australia/Lord_Howe"]}
  - {"groups":["a"],"name":"2","nodes":"1"}
cloud: {"boot-time":"40s","cancels-safely":true,"deletes-nodes":true,"repeats-cut-again":true,"states":"shown"}
groups:
  - {"max":1,"name":"a","nodes":1}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","one-per-node":true,"replicas":5,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"1m11s146ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"2m57s846ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m906ms","before":"write","do":"crash","skip":1}
  - {"at":"3m36s455ms","do":"reregister"}
  - {"after":"write","at":"3m50s765ms","do":"stale-reads","for":"3s","group":"a","skip":8}
  - {"at":"2m17s","do":"declare-faulty","node":"a-1"}
  - {"at":"47s","do":"not-ready","for":"1m40s","node":"a-1"}
  - {"after":"resize","do":"silence"}
  - {"at":"2m50s","do":"flap","node":"a-1","times":4}
