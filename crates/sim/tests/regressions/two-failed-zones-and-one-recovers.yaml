version: 1
about: Both zones of a spread workload have failed to deliver, and one of them stays out of stock.
seed: 24616480
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"57s","can-replace":true,"cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"cpu":"2000m","max":4,"min":1,"name":"a","nodes":1}
  - {"max":6,"name":"b","nodes":1,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","one-per-node":true,"replicas":0,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"18s944ms","do":"scale","to":7,"workload":"web"}
  - {"at":"1s739ms","do":"launch-duds","for":"3s"}
  - {"at":"1m50s781ms","do":"launch-duds","for":"3s","group":"a"}
  - {"at":"1m6s8ms","before":"fence","do":"launch-duds","for":"2m30s"}
  - {"at":"1m24s400ms","by":"25s","do":"lag-watch","for":"2m30s","watch":"attachments"}
  - {"at":"11s397ms","before":"any","do":"launch-duds","for":"2m30s"}
  - {"at":"5s135ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
