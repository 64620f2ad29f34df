version: 1
about: A drain is undone while its evictions are unanswered.
seed: 8996
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"28s","cancels-safely":true,"delete-time":"10s","deletes-nodes":true,"reads-existence":true,"repeats-cut-again":true}
groups:
  - {"age":"160h","max":7,"name":"a","nodes":4}
  - {"age":"160h","max":9,"min":5,"name":"b","nodes":6,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"8s113ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"2m52s202ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m38s759ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"3m22s421ms","do":"scale","to":9,"workload":"web"}
  - {"after":"commit","at":"8s431ms","do":"strip-marks","skip":1}
  - {"after":"commit","at":"3m29s274ms","do":"strip-marks","skip":1}
  - {"at":"58s117ms","call":"commit","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"46s","do":"deadlock","for":"3m20s","node":"b-6"}
  - {"after":"fence","do":"label","label":"governor.keikoproj.io/reap-unknown-disabled","skip":1}
  - {"at":"56s","do":"partition","for":"1m5s","zone":"b"}
  - {"after":"fence","do":"launch-sick","for":"6m40s","skip":1,"times":2}
  - {"after":"list-pods","do":"label","label":"governor.keikoproj.io/node-reaper-disabled","skip":1}
