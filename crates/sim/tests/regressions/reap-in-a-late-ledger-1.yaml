version: 1
about: A reap in flight is found in a ledger that is read late.
seed: 206
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"34s","builds":true,"cancels-safely":true,"delete-time":"10s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":9,"min":5,"name":"a","nodes":6}
  - {"age":"160h","cpu":"2000m","max":3,"min":2,"name":"b","nodes":2,"zone":"b"}
  - {"max":7,"name":"c","nodes":4}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":11}
timeline:
  - {"at":"2m28s746ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m45s153ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"17s694ms","do":"scale","to":7,"workload":"web"}
  - {"at":"2m53s791ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"evict","at":"15s739ms","call":"commit","do":"lose-reply","for":"25s","group":"a"}
  - {"at":"1m50s874ms","do":"hang-pods","for":"1m30s"}
  - {"after":"delete-node","at":"5s902ms","do":"hang-pods","for":"3s"}
  - {"at":"1m12s260ms","do":"hang-pods","for":"3s"}
  - {"at":"55s416ms","do":"hide-ids","for":"3s","group":"c"}
  - {"at":"12s184ms","call":"prepare","do":"busy","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"15s","do":"preempt","node":"c-4"}
  - {"at":"2m19s","do":"label","label":"governor.keikoproj.io/reap-old-disabled","node":"a-3"}
  - {"do":"launch-sick","for":"1m15s","times":3}
  - {"at":"3m7s","do":"label","label":"governor.keikoproj.io/reap-old-disabled","node":"b-2"}
  - {"at":"1m49s","do":"declare-faulty","for":"3m20s","node":"c-1"}
  - {"after":"commit","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
