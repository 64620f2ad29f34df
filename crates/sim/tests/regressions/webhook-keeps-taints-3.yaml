version: 1
about: A webhook keeps the taints of a node that a single pass restores.
seed: 11731
start: "2027-10-31T00:58:55Z"
duration: "8m"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"causes":["underused","unready"],"name":"1","nodes":"0","windows":["sat sun 23:40-03:00 Europe/Berlin"]}
cloud: {"boot-time":"26s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","max":3,"min":3,"name":"a","nodes":3}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"7s791ms","do":"scale","to":1,"workload":"web"}
  - {"at":"3m49s417ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m27s455ms","do":"scale","to":6,"workload":"web"}
  - {"at":"2m48s48ms","do":"scale","to":6,"workload":"web"}
  - {"after":"commit","at":"486ms","call":"cloud","do":"lose-reply","times":1}
  - {"at":"5s529ms","before":"write","call":"commit","do":"repeat","for":"25s","skip":6}
  - {"at":"2m33s546ms","call":"list-pods","do":"repeat","for":"12s","group":"a"}
  - {"at":"9s727ms","call":"cloud","do":"repeat","times":1}
  - {"at":"21s846ms","before":"commit","call":"write","do":"lose-reply","for":"45s","skip":1}
  - {"at":"23s54ms","call":"prepare","do":"refuse","group":"a","times":3}
  - {"after":"commit","at":"2m35s202ms","call":"read-group","do":"repeat","for":"1m30s","group":"a","skip":1}
  - {"at":"3m7s","do":"deadlock","node":"a-2"}
  - {"after":"list-pods","do":"not-ready","for":"1m5s","skip":1}
  - {"after":"commit","do":"silence","skip":1}
  - {"at":"1m1s","do":"declare-faulty","for":"3m20s","node":"a-3"}
  - {"after":"evict","do":"not-ready","for":"3m20s","skip":1}
  - {"at":"48s","do":"revert-taints","for":"1m30s"}
