version: 1
about: A machine that never joined stops no reap once another has come
seed: 6012135
start: "2027-04-04T02:58:43Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","underused","unknown","flappy","tainted","condition"],"name":"1","nodes":"1","windows":["sun 20:40-23:02 America/Santiago"]}
cloud: {"boot-time":"50s","can-replace":true,"delete-time":"10s","deletes-nodes":true,"lists-serials":true,"reads-existence":true,"reuses-names":true}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":2,"first-on":8,"in-use":false,"pinned":false},{"copies":1,"first-on":7,"in-use":false,"pinned":false},{"copies":2,"first-on":1,"in-use":false,"pinned":false},{"copies":1,"first-on":6,"in-use":false,"pinned":false}]}
groups:
  - {"age":"160h","cpu":"2000m","max":7,"min":4,"name":"a","nodes":4}
  - {"age":"160h","cpu":"2000m","max":7,"name":"b","nodes":6,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":0,"spread":["zone"],"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"3m25s783ms","do":"scale","to":1,"workload":"web"}
  - {"at":"40s929ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m28s809ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"646ms","before":"any","do":"preempt"}
  - {"at":"26s33ms","do":"preempt"}
  - {"at":"40s337ms","do":"preempt"}
  - {"at":"1m41s","do":"declare-faulty","node":"a-4"}
  - {"at":"2m58s","do":"silence","for":"3m20s","node":"a-2"}
  - {"at":"1m26s","do":"reclaim","group":"a"}
  - {"at":"27s","do":"label","label":"governor.keikoproj.io/node-reaper-disabled","node":"a-2"}
  - {"do":"launch-duds","times":2}
  - {"after":"commit","do":"pause","for":"3s","group":"a","skip":1}
  - {"after":"evict","do":"pause","for":"12s"}
  - {"at":"12s","do":"replace","for":"12s","node":"a-1"}
  - {"do":"not-ready","for":"6m40s"}
  - {"at":"8s","do":"preempt"}
  - {"do":"resolve","for":"7m"}
