version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 1079
start: "2027-04-03T14:58:09Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"groups":["a"],"name":"1","nodes":"2","windows":["mon tue wed thu fri sat sun 02:00-01:45 Australia/Lord_Howe","sat sun 01:32-01:59 Australia/Lord_Howe"]}
cloud: {"boot-time":"43s","cancels-safely":true,"delete-time":"10s","states":"shown"}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":2,"first-on":6,"in-use":false,"pinned":false},{"copies":2,"first-on":3,"in-use":true,"pinned":false}]}
groups:
  - {"cpu":"2000m","min":7,"name":"a","nodes":7}
  - {"cpu":"2000m","max":2,"min":1,"name":"b","nodes":2}
workloads:
  - {"cpu":"1500m","name":"web","replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":8}
timeline:
  - {"at":"2m30s809ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"2m45s244ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m13s237ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"33s9ms","do":"scale","to":4,"workload":"web"}
  - {"after":"write","at":"7s859ms","do":"reregister","skip":6}
  - {"at":"2m41s805ms","do":"bind","workload":"web"}
  - {"after":"write","at":"14s575ms","do":"reregister","skip":2}
  - {"after":"any","at":"3m32s810ms","do":"bind","skip":2,"workload":"web"}
  - {"at":"3m20s386ms","do":"reregister"}
  - {"at":"51s824ms","call":"commit","do":"refuse","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"3m11s","do":"degrade","for":"1m15s","node":"b-2"}
  - {"at":"11s","do":"flap","node":"b-2","times":4}
  - {"at":"2m26s","do":"flap","node":"a-2","times":5}
  - {"at":"47s","do":"deadlock","for":"6m40s","node":"b-2"}
  - {"at":"3m20s","do":"silence","node":"a-4"}
