version: 1
about: A mass failure strikes a group that cannot be read.
seed: 3621
start: "2027-04-04T02:57:03Z"
duration: "8m"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"causes":["underused","unready","flappy","condition","unjoined"],"name":"1","nodes":"10%","windows":["mon tue wed thu fri sat sun 23:30-20:40 America/Santiago"]}
  - {"groups":["a"],"name":"2","nodes":"0"}
cloud: {"boot-time":"52s","can-replace":true,"delete-time":"2s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"max":7,"min":6,"name":"a","nodes":7}
  - {"age":"84h","max":7,"min":6,"name":"b","nodes":6,"zone":"b"}
workloads:
  - {"cpu":"1500m","name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":13}
timeline:
  - {"at":"3m10s926ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"40s297ms","do":"scale","to":1,"workload":"web"}
  - {"at":"8s124ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m43s265ms","do":"scale","to":6,"workload":"web"}
  - {"at":"2m7s394ms","do":"stale-mark"}
  - {"at":"3m36s191ms","do":"stale-mark"}
  - {"at":"3m31s317ms","do":"stale-mark"}
  - {"at":"20s806ms","call":"commit","do":"delay-past-window","times":3}
  - {"at":"1m58s199ms","do":"stale-mark"}
  - {"at":"28s113ms","call":"read-group","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"2m53s","do":"deadlock","node":"a-5"}
  - {"at":"2m50s","do":"partition","nodes":5}
  - {"at":"3m8s","do":"silence","for":"3m20s","node":"a-6"}
  - {"at":"3m10s","do":"degrade","node":"b-1"}
  - {"at":"7s","do":"revert-taints","for":"12s","group":"a"}
