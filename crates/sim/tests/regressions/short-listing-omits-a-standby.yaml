version: 1
about: A short listing leaves out a standby whose Node is not Ready just then.
seed: 24319315
start: "2027-03-14T06:58:51Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes":"2"}
  - {"name":"2","nodes":"1"}
cloud: {"boot-time":"19s","repeats-cut-again":true,"reuses-names":true,"states":"shown"}
groups:
  - {"age":"84h","max":8,"min":5,"name":"a","nodes":5}
  - {"max":5,"min":4,"name":"b","nodes":4}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":6,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":9}
timeline:
  - {"at":"3m2s274ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m21s285ms","do":"scale","to":0,"workload":"web"}
  - {"at":"1m27s283ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m44s460ms","do":"partial-reads","for":"25s"}
  - {"at":"2m11s523ms","do":"not-ready","for":"12s"}
  - {"after":"commit","at":"54s443ms","do":"partial-reads","for":"2m30s","group":"b"}
  - {"after":"undo","at":"898ms","do":"forge-record"}
  - {"at":"26s813ms","do":"not-ready","for":"3s"}
  - {"after":"resize","do":"not-ready","for":"1m15s","skip":1}
  - {"after":"fence","do":"label","label":"governor.keikoproj.io/node-reaper-disabled"}
  - {"after":"list-pods","do":"partition","for":"3m20s","nodes":6,"skip":1}
