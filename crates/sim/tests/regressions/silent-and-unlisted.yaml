version: 1
about: A Node is cut off, its delete is swallowed, and then listings leave its machine out.
seed: 74255
start: "2027-03-14T06:58:28Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes-per-group":"34%"}
cloud: {"boot-time":"41s","delete-time":"10s","deletes-nodes":true,"states":"shown"}
groups:
  - {"age":"84h","max":7,"name":"a","nodes":7}
  - {"age":"160h","max":4,"min":1,"name":"b","nodes":1,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":6}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"3m48s611ms","do":"scale","to":2,"workload":"web"}
  - {"at":"1m43s769ms","do":"scale","to":7,"workload":"web"}
  - {"after":"update-node","at":"18s572ms","call":"commit","do":"swallow","skip":11,"times":3}
  - {"at":"13s161ms","before":"update-node","do":"partial-reads","for":"45s","group":"b","skip":5}
  - {"at":"2m13s190ms","do":"partial-reads","for":"45s"}
  - {"at":"2m2s39ms","call":"commit","do":"swallow","for":"12s"}
  - {"at":"1m23s148ms","do":"partial-reads","for":"12s","group":"a"}
  - {"at":"9s924ms","before":"resize","call":"commit","do":"swallow","times":1}
  - {"at":"2m56s82ms","do":"partial-reads","for":"1m30s"}
  - {"at":"4s9ms","before":"write","do":"partial-reads","for":"45s","group":"b","skip":12}
  - {"at":"1m10s762ms","before":"commit","do":"partial-reads","for":"2m30s","group":"b","skip":1}
  - {"at":"1m29s","do":"preempt","node":"a-5"}
  - {"at":"1m6s","do":"partition","for":"3m20s","nodes":3}
  - {"at":"17s","do":"preempt","node":"b-1"}
