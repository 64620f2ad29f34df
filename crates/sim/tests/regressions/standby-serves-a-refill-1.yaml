version: 1
about: A replacement that is called off leaves its new machine to one that deleted first
seed: 6006735
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"13s","cancels-safely":true,"delete-time":"10s","deletes-nodes":true,"repeats-cut-again":true,"states":"shown"}
groups:
  - {"age":"84h","max":5,"min":1,"name":"a","nodes":2}
  - {"max":4,"name":"b","nodes":4,"zone":"b"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":6}
timeline:
  - {"at":"3m12s933ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"3m34s736ms","do":"scale","to":8,"workload":"web"}
  - {"after":"fence","at":"13s78ms","do":"hang-pods","for":"1m30s"}
  - {"at":"3m55s377ms","do":"stock-out","for":"2m30s","group":"b"}
  - {"after":"write-ledger","at":"28s92ms","do":"hang-pods","for":"1m30s","skip":2}
  - {"at":"1m38s","do":"label","label":"governor.keikoproj.io/reap-old-disabled","node":"a-1"}
  - {"at":"19s","do":"not-ready","node":"a-2"}
  - {"after":"resize","do":"preempt","skip":1}
  - {"after":"evict","do":"degrade","for":"3m20s","skip":1}
  - {"at":"1m14s","do":"silence","for":"1m5s","node":"other-1"}
  - {"at":"30s","do":"silence","for":"1m5s","node":"a-1"}
