version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 14748
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"46s","builds":true,"delete-time":"10s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"3s","volumes":[{"copies":2,"first-on":10,"in-use":true,"pinned":false},{"copies":1,"first-on":11,"in-use":false,"pinned":false}]}
groups:
  - {"age":"160h","max":4,"min":4,"name":"a","nodes":4}
  - {"age":"160h","max":5,"min":4,"name":"b","nodes":4,"zone":"b"}
  - {"max":2,"name":"c","nodes":1,"zone":"c"}
workloads:
  - {"name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":8}
timeline:
  - {"at":"2m22s216ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"5s206ms","before":"prepare","do":"hang-pods","for":"45s"}
  - {"at":"3m33s476ms","do":"pause-controller","for":"12s"}
  - {"after":"update-node","at":"2m223ms","do":"pause-controller","for":"1m30s","group":"b","skip":7}
  - {"at":"37s","do":"degrade","for":"6m40s","node":"a-1"}
  - {"after":"fence","do":"launch-sick","for":"30s","skip":1,"times":3}
  - {"after":"resize","do":"partition","for":"1m40s","skip":1,"zone":"b"}
  - {"at":"1s","call":"read-storage","do":"lose-reply","times":2}
  - {"at":"3s","call":"write-storage","do":"delay","times":1}
  - {"at":"30s","call":"write-storage","do":"lose-request","times":1}
