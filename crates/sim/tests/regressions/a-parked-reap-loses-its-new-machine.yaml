version: 1
about: The new machine of a reap that waits for the next pass is itself reaped.
seed: 9015889
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"59s","can-replace":true,"delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"84h","max":5,"min":1,"name":"a","nodes":4}
  - {"age":"84h","cpu":"2000m","max":7,"min":3,"name":"b","nodes":4}
  - {"max":7,"min":7,"name":"c","nodes":7,"zone":"c"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":5}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":15}
timeline:
  - {"at":"3m18s621ms","do":"scale","to":2,"workload":"web"}
  - {"at":"59s3ms","do":"pause-controller","for":"45s"}
  - {"at":"2m35s986ms","do":"pause-controller","for":"45s"}
  - {"at":"22s111ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"do":"launch-sick","for":"3m20s","times":2}
  - {"at":"3m7s","do":"not-ready","node":"b-2"}
  - {"at":"1m10s","do":"preempt","node":"b-4"}
  - {"at":"51s","do":"silence","for":"1m5s","node":"other-1"}
  - {"at":"35s","do":"not-ready","node":"other-1"}
  - {"at":"52s","do":"partition","for":"1m5s","nodes":2}
