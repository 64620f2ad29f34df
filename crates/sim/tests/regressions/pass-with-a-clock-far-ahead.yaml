version: 1
about: The clock of a pass is an hour ahead, so that by it every booting machine is overdue.
seed: 21065062
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"49s","can-replace":true,"delete-time":"10s","lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","max":6,"name":"a","nodes":3}
  - {"age":"160h","max":8,"name":"b","nodes":5,"zone":"b"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"1m20s706ms","do":"scale","to":3,"workload":"web"}
  - {"at":"2m17s203ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"37s832ms","do":"scale","to":2,"workload":"web"}
  - {"at":"1m23s942ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m43s381ms","do":"crash","for":"12s"}
  - {"at":"34s480ms","by":"30s","do":"clock-ahead"}
  - {"after":"write","at":"51s997ms","do":"lose-ledger","skip":5}
  - {"after":"evict","at":"11s257ms","do":"crash","skip":1}
  - {"at":"5s607ms","before":"resize","by":"1h","do":"clock-ahead","skip":1}
  - {"at":"3m21s878ms","do":"crash","for":"3s"}
  - {"at":"2m26s732ms","by":"2m","do":"clock-ahead"}
  - {"at":"1m29s","do":"not-ready","for":"1m40s","node":"a-2"}
  - {"at":"2m32s","do":"reclaim","zone":"a"}
  - {"at":"1m3s","do":"flap","node":"other-1","times":5}
  - {"at":"59s","do":"not-ready","for":"1m15s","node":"b-1"}
  - {"after":"list-pods","do":"reclaim","nodes":2,"skip":1}
  - {"at":"1m41s","do":"revert-taints","for":"1m30s","group":"b"}
