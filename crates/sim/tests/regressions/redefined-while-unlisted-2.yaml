version: 1
about: Machines that were asked for before a redefinition say nothing of the new definition
seed: 5015321
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"51s","builds":true,"cancels-safely":true,"may-confuse-names":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"closed-by-hand":1,"rebuild-time":"3s","volumes":[{"copies":2,"first-on":1,"in-use":true,"pinned":false},{"copies":1,"first-on":0,"in-use":true,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":6,"min":1,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"max":4,"min":1,"name":"b","nodes":2,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"56s277ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"7s19ms","before":"undo","by":"25s","do":"lag-watch","for":"25s","skip":1,"watch":"budgets"}
  - {"at":"8s901ms","call":"commit","do":"delay","group":"a","times":3}
  - {"after":"read-storage","at":"24s","do":"lose-ledger","skip":4}
  - {"after":"read-storage","at":"25s","do":"preempt"}
  - {"at":"27s","do":"crash"}
  - {"at":"1m39s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"2m48s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m39s","do":"scale","to":0,"workload":"heavy"}
  - {"at":"34s","call":"commit","do":"refuse","for":"12s","group":"b"}
