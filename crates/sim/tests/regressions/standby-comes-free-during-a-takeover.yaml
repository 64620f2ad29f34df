version: 1
about: A standby comes free while a resumed reap is about to send a launch of its own.
seed: 24382431
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"41s","can-replace":true,"delete-time":"1m30s","lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","max":8,"min":1,"name":"a","nodes":5}
  - {"age":"84h","max":8,"min":4,"name":"b","nodes":5,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":0}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"2m37s681ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m51s458ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"8s964ms","before":"list-pods","do":"crash"}
  - {"at":"3m17s716ms","by":"5s","do":"clock-ahead"}
  - {"at":"23s895ms","before":"prepare","do":"protect"}
  - {"after":"list-pods","at":"22s246ms","do":"crash","skip":1}
  - {"after":"commit","at":"1s534ms","by":"1h","do":"clock-ahead","skip":1}
  - {"at":"2m49s199ms","do":"crash"}
  - {"at":"3m21s272ms","by":"30s","do":"clock-ahead"}
  - {"at":"21s173ms","before":"list-pods","do":"crash"}
  - {"at":"15s414ms","before":"write","by":"2m","do":"clock-ahead","skip":9}
  - {"after":"resize","do":"not-ready"}
  - {"after":"evict","do":"partition","for":"1m15s","nodes":6}
  - {"at":"47s","do":"revert-taints","for":"12s"}
