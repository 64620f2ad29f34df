version: 1
about: A group's only node gets a taint, and then the leader changes or the node registers again.
seed: 24216687
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"56s","can-replace":true,"cancels-safely":true,"delete-time":"10s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"age":"160h","cpu":"2000m","max":5,"min":1,"name":"a","nodes":5}
  - {"cpu":"2000m","max":6,"min":1,"name":"b","nodes":3,"zone":"b"}
  - {"age":"160h","max":9,"name":"c","nodes":6,"zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","one-per-node":true,"replicas":6}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"8s258ms","do":"scale","to":5,"workload":"web"}
  - {"at":"3m23s24ms","do":"scale","to":2,"workload":"web"}
  - {"at":"1m2s833ms","do":"scale","to":9,"workload":"web"}
  - {"at":"7s700ms","do":"stale-mark"}
  - {"after":"fence","at":"1m42s412ms","do":"crash","skip":1}
  - {"at":"16s957ms","call":"commit","do":"refuse","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"2m7s","do":"partition","group":"c"}
  - {"at":"1m37s","do":"silence","for":"6m40s","node":"c-2"}
  - {"after":"evict","do":"label","label":"governor.keikoproj.io/reap-unready-disabled","skip":1}
  - {"at":"1m33s","do":"not-ready","for":"1m15s","node":"b-1"}
  - {"at":"2m","do":"declare-faulty","node":"b-3"}
  - {"after":"resize","do":"silence"}
