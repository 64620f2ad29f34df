version: 1
about: A doomed machine registers again while its group grows, where ids are reused and no states are listed.
seed: 11012639
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"54s","delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"20s","volumes":[{"copies":3,"first-on":3,"in-use":true,"pinned":false},{"copies":3,"first-on":5,"in-use":true,"pinned":false}]}
groups:
  - {"max":1,"name":"a","nodes":1}
  - {"age":"160h","cpu":"2000m","max":8,"min":1,"name":"b","nodes":5,"zone":"b"}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":6,"spread":["zone"],"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":6}
timeline:
  - {"at":"2m5s800ms","do":"scale","to":1,"workload":"web"}
  - {"at":"3m48s443ms","do":"scale","to":4,"workload":"batch"}
  - {"after":"commit","at":"19s975ms","do":"reregister"}
  - {"at":"2m8s445ms","do":"pause-controller","for":"12s"}
  - {"at":"2m10s227ms","do":"stale-mark"}
  - {"at":"1m32s46ms","do":"pause-controller","for":"2m30s"}
  - {"at":"1m22s487ms","do":"stale-mark"}
  - {"at":"3m26s572ms","before":"prepare","do":"reregister","skip":1}
  - {"do":"launch-sick","for":"30s","times":2}
  - {"after":"commit","do":"reclaim","zone":"b"}
  - {"at":"2m33s","do":"deadlock","for":"3m20s","node":"b-4"}
  - {"at":"1m20s","do":"not-ready","for":"30s","node":"b-2"}
  - {"after":"read-storage","at":"11s","do":"preempt"}
  - {"after":"write-storage","do":"crash","skip":2}
  - {"after":"write-storage","at":"23s","do":"protect","skip":2}
