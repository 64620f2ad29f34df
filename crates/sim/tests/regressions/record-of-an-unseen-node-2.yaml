version: 1
about: A doomed machine that registers again unseen leaves no empty storage record
seed: 5046828
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"53s","cancels-safely":true,"deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":1,"first-on":1,"in-use":false,"pinned":false}]}
groups:
  - {"max":4,"name":"a","nodes":3}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":6,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
timeline:
  - {"at":"1m35s971ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"1m2s586ms","do":"scale","to":1,"workload":"web"}
  - {"at":"13s738ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2s878ms","do":"scale","to":1,"workload":"web"}
  - {"after":"commit","at":"10s439ms","do":"reregister"}
  - {"after":"prepare","at":"5s123ms","do":"reregister"}
  - {"at":"1m51s811ms","do":"reregister"}
  - {"at":"18s361ms","before":"commit","do":"crash","for":"25s"}
  - {"at":"11s288ms","before":"evict","do":"sicken-pod","for":"2m30s","skip":1,"workload":"web"}
  - {"after":"commit","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
  - {"at":"1m28s","do":"revert-taints","for":"1m30s"}
