version: 1
about: A doomed machine registers again seconds after its group has grown, sooner than any new machine could boot.
seed: 24686995
start: "2027-03-28T00:58:00Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"groups":["a","other"],"name":"1","nodes-per-group":"2","windows":["mon tue wed thu fri sat sun 01:59-02:30 Europe/Berlin"]}
cloud: {"boot-time":"56s","builds":true,"cancels-safely":true,"delete-time":"1m30s","may-confuse-names":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"age":"84h","cpu":"2000m","max":2,"min":1,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":3}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"1m1s653ms","do":"scale","to":5,"workload":"web"}
  - {"at":"2m30s643ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m20s251ms","call":"any","do":"delay","for":"3s"}
  - {"at":"2s368ms","before":"undo","call":"write-ledger","do":"delay","group":"a","times":1}
  - {"at":"2m738ms","do":"reregister"}
  - {"at":"21s907ms","call":"api","do":"delay","group":"other","times":1}
  - {"at":"1m39s","do":"flap","node":"other-1","times":1}
  - {"at":"14s","do":"not-ready","node":"a-2"}
  - {"at":"16s","do":"declare-faulty","for":"6m40s","node":"other-1"}
  - {"do":"launch-duds","for":"3m20s","times":3}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"1m26s","do":"scale","to":3,"workload":"local"}
  - {"at":"10m39s","do":"scale","to":0,"workload":"local"}
  - {"at":"6s","do":"revert-taints","for":"1m30s","group":"a"}
