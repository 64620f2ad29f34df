version: 1
about: Dying machines make up the numbers of short listings, which prove nothing
seed: 6006152
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"12s","builds":true,"cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"min":1,"name":"a","nodes":3}
  - {"age":"84h","max":8,"min":4,"name":"b","nodes":5,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m28s123ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"53s782ms","do":"scale","to":1,"workload":"web"}
  - {"at":"19s199ms","before":"undo","do":"partial-reads","for":"2m30s"}
  - {"at":"2s535ms","do":"hold-deletes","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"3m17s","do":"partition","nodes":2}
  - {"at":"17s","do":"not-ready","node":"b-3"}
  - {"at":"3m16s","do":"reclaim","nodes":2}
  - {"at":"1m33s","do":"preempt","node":"a-3"}
