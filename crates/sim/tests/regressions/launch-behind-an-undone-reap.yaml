version: 1
about: A removal is undone while the next reap's launch waits for its turn.
seed: 50827
start: "2027-04-04T02:58:40Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes-per-group":"2"}
cloud: {"boot-time":"21s","can-replace":true,"delete-time":"2s","lists-all":true,"lists-serials":true,"reads-existence":true,"replaces-in-place":true,"reuses-names":true}
groups:
  - {"cpu":"2000m","min":7,"name":"a","nodes":7}
  - {"max":1,"name":"b","nodes":1,"zone":"b"}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"40s315ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"1m14s888ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m48s825ms","do":"crash"}
  - {"at":"1m21s64ms","before":"commit","by":"5s","do":"clock-ahead"}
  - {"at":"39s309ms","call":"commit","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"1m45s","do":"label","label":"governor.keikoproj.io/reap-old-disabled","node":"a-6"}
  - {"at":"1m15s","do":"deadlock","node":"a-3"}
  - {"at":"2m54s","do":"flap","node":"b-1","times":1}
  - {"at":"1m22s","do":"declare-faulty","node":"a-2"}
  - {"at":"2m36s","do":"deadlock","for":"30s","node":"b-1"}
  - {"do":"resolve","for":"7m"}
