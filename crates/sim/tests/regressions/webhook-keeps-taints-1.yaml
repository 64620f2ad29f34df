version: 1
about: A webhook keeps the taints of a node that a single pass restores.
seed: 6337
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"22s","can-replace":true,"deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"84h","max":1,"name":"a","nodes":1}
  - {"age":"160h","max":5,"min":1,"name":"b","nodes":2,"zone":"b"}
  - {"max":5,"name":"c","nodes":5,"zone":"c"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"900m","name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"1m34s257ms","do":"scale","to":0,"workload":"web"}
  - {"at":"21s147ms","do":"scale","to":2,"workload":"web"}
  - {"at":"49s971ms","do":"scale","to":3,"workload":"web"}
  - {"at":"1m32s616ms","do":"scale","to":2,"workload":"web"}
  - {"after":"fence","at":"17s741ms","by":"23s","do":"lag-watch","for":"1m30s","skip":1,"watch":"attachments"}
  - {"at":"20s606ms","before":"commit","do":"stale-mark","skip":1}
  - {"at":"14s722ms","before":"evict","by":"16s","do":"lag-watch","for":"25s","skip":1}
  - {"at":"2m49s137ms","by":"25s","do":"lag-watch","for":"25s"}
  - {"at":"19s775ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"26s","do":"declare-faulty","for":"1m5s","node":"b-2"}
  - {"at":"55s","do":"deadlock","node":"other-1"}
  - {"at":"1m19s","do":"silence","for":"1m40s","node":"other-1"}
  - {"at":"4s","do":"revert-taints","for":"10m"}
