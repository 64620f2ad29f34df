version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 5338
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"19s","can-replace":true,"deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"age":"160h","max":7,"name":"a","nodes":4}
  - {"max":3,"min":2,"name":"b","nodes":2,"zone":"b"}
  - {"max":6,"min":3,"name":"c","nodes":3,"zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":3,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":9}
timeline:
  - {"at":"1m50s594ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m38s492ms","do":"scale","to":6,"workload":"web"}
  - {"at":"2m34s485ms","do":"scale","to":3,"workload":"batch"}
  - {"after":"update-node","at":"7s532ms","do":"cordon","skip":2}
  - {"at":"2m56s928ms","do":"pause-controller","for":"25s"}
  - {"at":"1m49s307ms","before":"undo","do":"cordon"}
  - {"after":"commit","at":"3m37s54ms","do":"pause-controller","for":"3s","group":"a"}
  - {"at":"22s403ms","do":"pause-controller","for":"2m30s"}
  - {"at":"1m59s429ms","do":"pause-controller","for":"45s"}
  - {"at":"3m13s119ms","do":"pause-controller","for":"2m30s","group":"c"}
  - {"at":"3s213ms","before":"write","do":"reregister","skip":9}
  - {"after":"commit","do":"flap","skip":1,"times":5}
  - {"at":"3m4s","do":"flap","node":"b-1","times":2}
  - {"after":"list-pods","do":"partition","for":"1m15s","nodes":2}
  - {"at":"2m51s","do":"silence","node":"a-1"}
