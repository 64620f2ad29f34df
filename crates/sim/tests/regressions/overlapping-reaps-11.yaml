version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 11266
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"50s","deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
storage: {"rebuild-time":"3s","tidies":true,"volumes":[{"copies":1,"first-on":1,"in-use":true,"pinned":false},{"copies":2,"first-on":2,"in-use":true,"pinned":false}]}
groups:
  - {"age":"160h","max":7,"min":1,"name":"a","nodes":4}
  - {"age":"84h","max":5,"min":3,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"name":"web","replicas":6,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":8}
timeline:
  - {"at":"3m14s34ms","do":"scale","to":5,"workload":"web"}
  - {"at":"1m30s666ms","do":"scale","to":7,"workload":"web"}
  - {"at":"3m18s493ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"2m59s641ms","do":"scale","to":2,"workload":"web"}
  - {"after":"fence","at":"2m54s506ms","do":"hide-ids","for":"12s"}
  - {"do":"launch-duds","for":"30s","times":1}
  - {"at":"48s","do":"declare-faulty","for":"1m15s","node":"a-4"}
  - {"at":"2m10s","do":"degrade","for":"1m15s","node":"a-2"}
  - {"at":"1m1s","do":"deadlock","for":"30s","node":"b-1"}
  - {"at":"24s","call":"write-storage","do":"lose-reply","times":3}
  - {"at":"36s","do":"crash"}
