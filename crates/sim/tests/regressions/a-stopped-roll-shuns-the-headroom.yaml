version: 1
about: A roll has stopped, so each node that is bought for headroom is shunned, and looks empty.
seed: 11360
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"provisioning-request-initial-backoff-time":"20s","provisioning-request-max-backoff-time":"4m","reap-drifted":true,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"21s","can-replace":true,"cancels-safely":true,"deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"max":4,"min":1,"name":"a","nodes":2}
workloads:
  - {"can-finish":false,"cpu":"900m","name":"web","replicas":6,"stop-time":"25s"}
  - {"can-finish":false,"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"can-finish":false,"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"can-finish":false,"cpu":"900m","headroom":2,"name":"spare4","replicas":0}
timeline:
  - {"at":"56s665ms","do":"scale","to":4,"workload":"web"}
  - {"at":"2m12s868ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"1m56s258ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"3m50s969ms","before":"commit","do":"lose-ledger","skip":1}
  - {"at":"3m15s232ms","do":"lose-ledger"}
  - {"at":"1m1s131ms","do":"partial-reads","for":"3s"}
  - {"at":"1m44s","do":"scale","to":1,"workload":"spare4"}
  - {"at":"1m46s","do":"scale","to":0,"workload":"spare4"}
  - {"do":"stock-out","for":"5m21s","group":"a"}
  - {"do":"stock-out","group":"a","times":1}
  - {"at":"1m20s","do":"new-image","group":"a"}
