version: 1
about: A webhook drops our taint, and another autoscaler taints the node in the same second.
seed: 24462995
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"43s","can-replace":true,"deletes-nodes":true,"lists-all":true,"reads-existence":true,"repeats-cut-again":true}
groups:
  - {"max":6,"name":"a","nodes":2}
  - {"max":6,"name":"b","nodes":1,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":6,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m53s150ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m17s141ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m7s650ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m37s770ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"fence","at":"17s226ms","do":"rival-taint","skip":1}
  - {"at":"2m40s764ms","do":"rival-taint"}
  - {"at":"3m30s765ms","before":"commit","do":"rival-taint","skip":1}
  - {"after":"write-ledger","at":"32s929ms","do":"rival-taint","skip":7}
  - {"after":"resize","at":"1s490ms","call":"commit","do":"refuse","group":"b","times":1}
  - {"after":"prepare","at":"16s801ms","call":"read-group","do":"refuse","group":"b","skip":1,"times":1}
  - {"at":"1m40s","do":"revert-taints","for":"1m30s","group":"a"}
