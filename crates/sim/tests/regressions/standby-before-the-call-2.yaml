version: 1
about: A launch that is not sent yet gives way to a standby that has just come free
seed: 5013272
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"26s","cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"repeats-cut-again":true,"states":"shown"}
groups:
  - {"age":"160h","max":8,"min":1,"name":"a","nodes":5}
  - {"cpu":"2000m","max":7,"min":4,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":5,"spread":["zone"],"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"3m20s68ms","do":"scale","to":2,"workload":"batch"}
  - {"after":"commit","at":"12s78ms","do":"partial-reads","for":"12s","group":"b"}
  - {"after":"write","at":"6s481ms","do":"partial-reads","for":"2m30s","skip":1}
  - {"after":"any","at":"12s250ms","do":"crash","skip":2}
  - {"at":"36s437ms","do":"crash"}
  - {"at":"3m45s582ms","do":"crash"}
  - {"at":"1m48s620ms","do":"erase-record"}
  - {"at":"4s635ms","before":"list-pods","do":"erase-record"}
  - {"after":"list-pods","do":"silence","for":"1m5s"}
  - {"at":"5s","do":"deadlock","node":"a-4"}
  - {"at":"2m17s","do":"declare-faulty","for":"6m40s","node":"a-4"}
