version: 1
about: A window closes while a drain that has evicted nothing waits for a volume.
seed: 124941
start: "2027-04-03T14:59:31Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["flappy","old","condition","unjoined"],"name":"1","nodes":"1","windows":["sat 01:32-01:30 Australia/Lord_Howe","sat sun 01:59-01:45 Australia/Lord_Howe"]}
cloud: {"boot-time":"39s","cancels-safely":true,"delete-time":"1m30s","repeats-cut-again":true,"states":"shown"}
groups:
  - {"age":"84h","max":6,"min":1,"name":"a","nodes":3}
  - {"age":"160h","max":7,"min":4,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":6}
timeline:
  - {"at":"3m36s296ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2s663ms","call":"commit","do":"delay-past-window","times":1}
  - {"at":"1m18s985ms","do":"crash"}
  - {"after":"delete-node","at":"46s857ms","by":"30s","do":"clock-behind"}
  - {"at":"2m14s281ms","do":"lose-ledger"}
  - {"at":"1m14s439ms","do":"crash","for":"1m30s"}
  - {"at":"1m49s420ms","by":"1h","do":"clock-behind"}
  - {"at":"1m46s785ms","do":"lose-ledger"}
  - {"after":"write","at":"11s563ms","call":"commit","do":"delay-past-window","skip":4,"times":3}
  - {"after":"write","at":"24s15ms","call":"commit","do":"delay-past-window","for":"3s","group":"a","skip":4}
  - {"at":"55s965ms","do":"lose-ledger"}
  - {"after":"list-pods","do":"reclaim","zone":"a"}
  - {"at":"3m18s","do":"not-ready","for":"30s","node":"b-2"}
  - {"do":"resolve","for":"7m"}
  - {"after":"commit","do":"refuse-ledger","for":"45s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
  - {"after":"evict","do":"silence-watch","for":"25s","note":"a blind spell"}
