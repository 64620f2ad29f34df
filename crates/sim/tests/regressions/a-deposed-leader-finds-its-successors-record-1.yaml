version: 1
about: A leader that has been deposed, and does not know it yet, sees the record of its successor's reap.
seed: 6014290
start: "2027-03-14T06:59:38Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","old","tainted","condition","unjoined","consolidated"],"groups":["a"],"name":"1","nodes-per-group":"1"}
cloud: {"boot-time":"38s","delete-time":"2s","deletes-nodes":true,"reuses-names":true,"states":"shown"}
groups:
  - {"max":7,"min":3,"name":"a","nodes":4,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":3}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"44s649ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"24s196ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m53s442ms","do":"stale-reads","for":"2m30s"}
  - {"at":"12s165ms","before":"any","do":"stale-reads","for":"1m30s","skip":6}
  - {"at":"9s893ms","before":"write","do":"second-leader","for":"25s","skip":6}
  - {"at":"8s704ms","before":"commit","do":"second-leader","for":"25s"}
  - {"at":"42s842ms","before":"write","do":"stale-reads","for":"3s","skip":3}
  - {"at":"3m6s445ms","before":"resize","do":"second-leader","for":"3s","skip":1}
  - {"at":"1m35s","do":"flap","node":"a-2","times":4}
  - {"at":"5s","do":"degrade","for":"1m5s","node":"a-3"}
  - {"at":"2m22s","do":"declare-faulty","for":"3m20s","node":"a-3"}
  - {"at":"8s","do":"not-ready","for":"6m40s","node":"a-3"}
  - {"at":"1m20s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"2m26s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m20s","do":"scale","to":0,"workload":"heavy"}
