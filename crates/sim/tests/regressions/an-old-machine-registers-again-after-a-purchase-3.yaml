version: 1
about: An old machine registers again after a purchase that did not help.
seed: 11041779
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"56s","can-replace":true,"cancels-safely":true,"deletes-nodes":true,"lists-serials":true,"repeats-cut-again":true}
groups:
  - {"cpu":"2000m","max":4,"min":1,"name":"a","nodes":3,"reserved-memory":"1024Mi"}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":3,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"2m16s253ms","do":"scale","to":1,"workload":"web"}
  - {"at":"49s856ms","do":"reregister"}
  - {"after":"any","at":"7s163ms","do":"reregister","skip":11}
  - {"at":"22s602ms","before":"write","do":"reregister"}
  - {"at":"3m25s888ms","do":"reregister"}
  - {"at":"59s720ms","do":"reregister"}
  - {"after":"write","at":"4s295ms","do":"reregister","skip":5}
  - {"at":"1m33s118ms","before":"undo","do":"reregister","skip":1}
  - {"at":"28s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"1m17s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"10m28s","do":"scale","to":0,"workload":"heavy"}
  - {"after":"resize","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"resize","do":"crash","note":"a blind spell"}
