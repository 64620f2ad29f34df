version: 1
about: A single pass dies just after a reap's delete, and the next has another node to reap.
seed: 20013359
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "2m"
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"58s","delete-time":"1m30s","lists-all":true,"reads-existence":true}
groups:
  - {"max":7,"min":4,"name":"a","nodes":4}
  - {"age":"84h","max":7,"min":7,"name":"b","nodes":7}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":4,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"1m38s641ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m43s703ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m880ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m12s189ms","do":"scale","to":6,"workload":"web"}
  - {"after":"commit","at":"1m9s924ms","do":"crash"}
  - {"at":"2m25s727ms","do":"stale-reads","for":"2m30s","group":"b"}
  - {"at":"19s432ms","before":"update-node","call":"commit","do":"swallow","skip":11,"times":1}
  - {"after":"list-pods","at":"4s598ms","call":"commit","do":"swallow","for":"1m30s","group":"a","skip":1}
  - {"do":"reclaim","group":"a"}
  - {"do":"launch-sick","for":"30s","times":2}
  - {"after":"list-pods","do":"label","label":"governor.keikoproj.io/reap-old-disabled","skip":1}
  - {"at":"2m46s","do":"silence","for":"6m40s","node":"other-1"}
