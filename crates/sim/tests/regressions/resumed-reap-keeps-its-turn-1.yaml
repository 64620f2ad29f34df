version: 1
about: A new leader finds a reap under way, and another node that is dead.
seed: 2001662
start: "2027-04-04T02:56:28Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"groups":["a"],"name":"1","nodes":"100%","windows":["sat 23:30-02:20 America/Santiago"]}
  - {"causes":["unknown","flappy","tainted","condition"],"name":"2","nodes-per-group":"1","windows":["sat 02:20-23:02 America/Santiago"]}
cloud: {"boot-time":"54s","can-replace":true,"delete-time":"10s","reads-existence":true,"repeats-cut-again":true}
groups:
  - {"age":"84h","cpu":"2000m","max":5,"min":5,"name":"a","nodes":5,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":5}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"2m33s664ms","do":"scale","to":0,"workload":"web"}
  - {"at":"13s373ms","before":"evict","do":"crash","skip":1}
  - {"at":"44s351ms","do":"crash"}
  - {"after":"undo","at":"2s942ms","do":"crash","for":"1m30s","skip":1}
  - {"at":"20s74ms","before":"undo","do":"resize","group":"a","to":4}
  - {"after":"commit","at":"9s528ms","do":"crash"}
  - {"at":"3m39s543ms","do":"crash"}
  - {"at":"1m48s","do":"silence","node":"a-2"}
  - {"at":"35s","do":"not-ready","for":"1m15s","node":"a-5"}
  - {"at":"1m29s","do":"replace","for":"2m30s","node":"a-1"}
  - {"at":"2m55s","do":"remove","for":"2m30s","node":"a-1"}
  - {"at":"1m43s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"1m58s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m43s","do":"scale","to":0,"workload":"heavy"}
  - {"at":"12s","call":"commit","do":"refuse","for":"1m30s"}
