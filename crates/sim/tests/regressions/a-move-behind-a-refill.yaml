version: 1
about: A move's order is sent again while its group has yet to fill another place.
seed: 9000031
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "default"
settings: {"consolidate":true,"drain-timeout":90,"expander":"price","flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-throttle":150,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"19s","builds":true,"cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"may-confuse-names":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"name":"a","nodes":3}
  - {"cpu":"1000m","max":6,"memory":"4096Mi","name":"small","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":2,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":3}
timeline:
  - {"at":"2m16s272ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m54s961ms","do":"scale","to":4,"workload":"web"}
  - {"at":"1m12s157ms","do":"scale","to":0,"workload":"web"}
  - {"at":"3m47s506ms","before":"commit","do":"break-watch","for":"1m30s","skip":1,"watch":"budgets"}
  - {"at":"3m45s710ms","before":"prepare","do":"break-watch","for":"25s"}
  - {"at":"3m30s413ms","do":"stock-out","for":"2m30s"}
  - {"at":"20s476ms","do":"forge-record"}
  - {"after":"commit","at":"2m24s966ms","do":"stock-out","for":"1m30s","skip":1}
  - {"after":"any","at":"308ms","do":"forge-record","skip":5}
  - {"after":"undo","at":"1s322ms","call":"prepare","do":"refuse","times":1}
  - {"at":"1m9s603ms","do":"break-watch","for":"25s","watch":"nodes"}
  - {"after":"write","at":"13s439ms","do":"stock-out","for":"12s","skip":7}
  - {"at":"48s","do":"silence","for":"6m40s","node":"a-1"}
  - {"after":"commit","do":"launch-duds","for":"6m40s","skip":1,"times":1}
  - {"after":"evict","do":"degrade","for":"6m40s"}
  - {"after":"list-pods","do":"declare-faulty","skip":1}
  - {"after":"commit","do":"silence","for":"30s","skip":1}
