version: 1
about: The delete of a reap is sent by a deposed leader, and the next reap is due.
seed: 11132729
start: "2027-04-03T14:57:26Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes":"100%","windows":["sat sun 02:00-01:45 Australia/Lord_Howe","sun 22:40-01:32 Australia/Lord_Howe"]}
cloud: {"boot-time":"41s","can-replace":true,"cancels-safely":true,"delete-time":"10s","deletes-late":true,"deletes-nodes":true,"lists-all":true,"reads-existence":true,"repeats-cut-again":true}
groups:
  - {"age":"84h","max":8,"min":5,"name":"a","nodes":5,"reserved-memory":"1024Mi"}
  - {"min":6,"name":"b","nodes":7,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"2m36s400ms","do":"second-leader","for":"1m30s"}
  - {"at":"1m11s543ms","call":"write-ledger","do":"delay","for":"2m30s"}
  - {"at":"1m26s","do":"not-ready","node":"a-2"}
  - {"at":"1m43s","do":"scale","to":3,"workload":"local"}
