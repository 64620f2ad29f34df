version: 1
about: A machine that never joined cannot be removed, and its group has nodes to reap.
seed: 9128220
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"27s","can-replace":true,"delete-time":"10s","deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement"}
storage: {"rebuild-time":"3s","volumes":[{"copies":1,"first-on":4,"in-use":false,"pinned":false}]}
groups:
  - {"age":"84h","max":3,"min":2,"name":"a","nodes":2}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":2}
timeline:
  - {"at":"2m51s952ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m52s408ms","do":"scale","to":2,"workload":"web"}
  - {"at":"1m18s98ms","do":"scale","to":9,"workload":"web"}
  - {"at":"6s457ms","before":"write","do":"resize","group":"a","skip":5,"to":3}
  - {"after":"commit","at":"6s914ms","do":"resize","group":"a","to":2}
  - {"at":"19s626ms","before":"prepare","do":"resize","group":"a","skip":1,"to":3}
  - {"after":"prepare","at":"1m12s338ms","do":"resize","group":"a","skip":1,"to":1}
  - {"at":"2m7s663ms","do":"resize","group":"a","to":2}
  - {"at":"21s94ms","before":"commit","do":"resize","group":"a","to":1}
  - {"at":"7s197ms","before":"evict","do":"resize","group":"a","skip":1,"to":3}
  - {"at":"2m18s","do":"not-ready","for":"1m5s","node":"a-2"}
  - {"do":"launch-duds","times":2}
  - {"at":"2m18s","do":"declare-faulty","for":"3m20s","node":"a-1"}
  - {"after":"commit","do":"partition","for":"1m40s","zone":"a"}
  - {"do":"launch-sick","for":"30s","times":1}
  - {"at":"2m","do":"declare-faulty","node":"a-2"}
  - {"at":"2m42s","do":"remove","for":"45s","node":"a-2"}
  - {"at":"1m5s","do":"replace","for":"3s","node":"a-2"}
  - {"after":"read-storage","at":"35s","do":"lose-ledger","skip":4}
  - {"after":"write-storage","at":"37s","do":"lose-ledger","skip":2}
  - {"at":"1m3s","call":"commit","do":"refuse","for":"1m30s"}
