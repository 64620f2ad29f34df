version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 5130
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"46s","builds":true,"delete-time":"10s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"age":"84h","cpu":"2000m","max":5,"name":"a","nodes":5}
workloads:
  - {"name":"web","replicas":0,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"57s688ms","do":"scale","to":4,"workload":"batch"}
  - {"after":"commit","at":"3m27s768ms","do":"hang-pods","for":"1m30s"}
  - {"at":"3m10s","do":"not-ready","for":"1m15s","node":"a-2"}
  - {"at":"12s","do":"degrade","for":"1m40s","node":"a-1"}
  - {"at":"2m53s","do":"degrade","node":"a-3"}
  - {"at":"1m11s","do":"flap","node":"a-4","times":2}
  - {"at":"2m25s","do":"silence","for":"30s","node":"a-4"}
  - {"at":"3m14s","do":"partition","for":"3m20s","nodes":5}
