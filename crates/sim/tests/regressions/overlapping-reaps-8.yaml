version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 5714
start: "2027-03-14T06:59:08Z"
duration: "8m"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-force":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"name":"1","nodes":"1"}
cloud: {"boot-time":"16s","can-replace":true,"delete-time":"2s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","max":7,"min":1,"name":"a","nodes":4}
  - {"age":"160h","max":7,"min":3,"name":"b","nodes":4,"zone":"b"}
  - {"max":9,"name":"c","nodes":6,"zone":"c"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","one-per-node":true,"replicas":6,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"25s742ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"3m25s237ms","do":"scale","to":9,"workload":"web"}
  - {"at":"48s519ms","do":"scale","to":4,"workload":"web"}
  - {"at":"14s417ms","do":"scale","to":2,"workload":"web"}
  - {"at":"11s322ms","before":"commit","call":"observe","do":"lose-request","for":"25s"}
  - {"after":"fence","at":"3m21s170ms","do":"crash","for":"2m30s"}
  - {"after":"delete-node","at":"4s12ms","by":"2m","do":"clock-ahead","skip":1}
  - {"at":"40s","do":"silence","node":"c-1"}
  - {"at":"2m41s","do":"not-ready","for":"6m40s","node":"other-1"}
  - {"after":"resize","do":"not-ready","for":"30s","skip":1}
  - {"at":"3m13s","do":"reclaim","group":"c"}
  - {"after":"resize","do":"launch-duds","for":"1m5s","times":3}
  - {"at":"2m17s","do":"preempt","node":"other-1"}
