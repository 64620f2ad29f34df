version: 1
about: A machine is proven gone before a reading shows its decrement.
seed: 58482
start: "2027-04-04T02:58:48Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes-per-group":"1","windows":["sat sun 23:59-20:40 America/Santiago"]}
  - {"causes":["unready","flappy","old","condition","unjoined","consolidated"],"name":"2","nodes":"1"}
cloud: {"boot-time":"31s","delete-time":"2s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"age":"160h","max":5,"name":"a","nodes":5}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":4,"spread":["zone"],"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"51s436ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m37s462ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"3m40s18ms","do":"crash"}
  - {"at":"1m1s520ms","by":"1h","do":"clock-ahead"}
  - {"at":"2m49s144ms","do":"second-leader","for":"3s"}
  - {"after":"fence","at":"2s750ms","call":"commit","do":"delay","group":"a","times":2}
  - {"at":"2m47s359ms","do":"crash"}
  - {"after":"evict","at":"1m46s467ms","by":"5s","do":"clock-ahead","skip":1}
  - {"after":"delete-node","at":"22s384ms","call":"commit","do":"delay","times":3}
  - {"at":"2m13s273ms","do":"stall","for":"3s"}
  - {"after":"evict","at":"21s314ms","call":"write","do":"delay","for":"2m30s","group":"a","skip":1}
  - {"after":"write","at":"14s39ms","do":"stall","for":"12s","skip":3}
  - {"at":"1m38s437ms","do":"crash"}
  - {"after":"delete-node","at":"4s159ms","by":"30s","do":"clock-ahead","skip":1}
  - {"at":"1m17s","do":"flap","node":"a-5","times":3}
  - {"after":"list-pods","do":"not-ready"}
  - {"at":"3m11s","do":"deadlock","node":"a-3"}
  - {"after":"resize","do":"preempt","skip":1}
  - {"at":"3m18s","do":"declare-faulty","for":"6m40s","node":"a-1"}
  - {"at":"20s","do":"not-ready","node":"a-4"}
  - {"at":"4s","call":"commit","do":"refuse","for":"12s"}
