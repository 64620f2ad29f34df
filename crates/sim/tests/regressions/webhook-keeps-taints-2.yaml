version: 1
about: A webhook keeps the taints of a node that a single pass restores.
seed: 7458
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-force":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"52s","can-replace":true,"delete-time":"2s","lists-all":true,"reads-existence":true}
groups:
  - {"name":"a","nodes":7}
  - {"age":"84h","max":5,"min":1,"name":"b","nodes":2}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"3m55s899ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m2s36ms","do":"scale","to":7,"workload":"web"}
  - {"at":"2m57s928ms","do":"crash"}
  - {"after":"resize","at":"3m55s272ms","do":"crash"}
  - {"after":"any","at":"20s130ms","call":"any","do":"busy","skip":9,"times":1}
  - {"at":"2m27s497ms","before":"write-ledger","do":"crash","skip":10}
  - {"at":"6s865ms","before":"prepare","do":"crash","for":"25s","skip":1}
  - {"at":"1m35s550ms","do":"crash"}
  - {"at":"21s980ms","call":"update-node","do":"busy","group":"a","times":2}
  - {"at":"2m33s291ms","call":"undo","do":"busy","for":"2m30s"}
  - {"at":"39s","do":"label","label":"governor.keikoproj.io/reap-unready-disabled","node":"other-1"}
  - {"at":"3m20s","do":"label","label":"governor.keikoproj.io/reap-flappy-disabled","node":"other-1"}
  - {"after":"list-pods","do":"silence","skip":1}
  - {"at":"1m6s","do":"deadlock","for":"1m15s","node":"a-6"}
  - {"at":"1m33s","do":"deadlock","for":"1m15s","node":"other-1"}
  - {"after":"resize","do":"deadlock","for":"1m15s"}
  - {"at":"1m23s","do":"revert-taints","for":"10m","group":"b"}
