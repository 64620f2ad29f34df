version: 1
about: A reap begins while the removal of an unused standby is being undone.
seed: 11021774
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "2m"
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"delete-time":"2s","lists-all":true,"reads-existence":true}
groups:
  - {"age":"84h","cpu":"2000m","max":7,"min":4,"name":"a","nodes":4}
  - {"max":5,"min":4,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":2,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":8}
timeline:
  - {"at":"3m52s518ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"18s859ms","do":"scale","to":7,"workload":"web"}
  - {"at":"1m25s51ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m47s326ms","do":"scale","to":0,"workload":"web"}
  - {"at":"884ms","call":"write","do":"delay","times":3}
  - {"at":"1m30s832ms","before":"undo","do":"protect"}
  - {"at":"1m24s377ms","do":"protect"}
  - {"at":"23s587ms","before":"commit","do":"protect"}
  - {"after":"write","at":"1m35s432ms","do":"protect","skip":6}
  - {"at":"9s69ms","before":"commit","do":"protect","skip":1}
  - {"after":"commit","at":"1s457ms","call":"delete-node","do":"delay","skip":1,"times":3}
  - {"at":"2m52s461ms","do":"protect"}
  - {"at":"9s19ms","before":"undo","call":"write","do":"delay","for":"45s"}
  - {"at":"1m58s","do":"partition","group":"a"}
  - {"at":"2m43s","do":"silence","for":"1m5s","node":"a-1"}
