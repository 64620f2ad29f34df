version: 1
about: A reap's delete is written on its Node and not in the ledger, and a successor must keep its throttle.
seed: 24535243
start: "2027-03-14T06:58:32Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["flappy","unjoined","consolidated"],"name":"1","nodes":"34%"}
cloud: {"boot-time":"27s","delete-time":"10s","repeats-cut-again":true,"states":"shown"}
groups:
  - {"age":"84h","max":9,"min":1,"name":"a","nodes":6}
  - {"max":8,"name":"b","nodes":7}
  - {"age":"160h","max":6,"min":6,"name":"c","nodes":6,"zone":"c"}
workloads:
  - {"name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":19}
timeline:
  - {"at":"2m8s256ms","do":"scale","to":4,"workload":"web"}
  - {"at":"3m23s569ms","before":"write","do":"resize","group":"b","skip":7,"to":2}
  - {"after":"commit","at":"19s494ms","do":"second-leader","for":"25s"}
  - {"at":"24s527ms","do":"second-leader","for":"1m30s"}
  - {"after":"evict","at":"1m33s97ms","do":"second-leader","for":"3s","skip":1}
  - {"at":"3m29s774ms","do":"bind","workload":"web"}
  - {"at":"3m47s386ms","call":"write-ledger","do":"lose-reply","for":"12s"}
  - {"at":"1m58s609ms","before":"write","do":"resize","group":"c","skip":3,"to":3}
  - {"at":"54s743ms","do":"second-leader","for":"45s"}
  - {"at":"2m4s","do":"silence","for":"30s","node":"b-1"}
  - {"at":"2m42s","do":"deadlock","for":"3m20s","node":"c-6"}
  - {"at":"2m26s","do":"partition","nodes":2}
  - {"after":"prepare","do":"cancel","for":"3s","skip":1}
