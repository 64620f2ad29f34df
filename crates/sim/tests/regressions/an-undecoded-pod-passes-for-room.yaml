version: 1
about: A pod cannot be decoded, and its node then seems to have room for a request.
seed: 2984
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"provisioning-request-max-backoff-time":"4m","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"42s","deletes-nodes":true,"repeats-cut-again":true,"states":"shown"}
groups:
  - {"cpu":"2000m","max":4,"name":"a","nodes":2}
workloads:
  - {"cpu":"900m","name":"web","replicas":6}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"1800m","name":"job4","replicas":0,"request":{"admit-time":"0s","class":"check-capacity","valid-for":null}}
  - {"cpu":"900m","gang":2,"name":"gang5","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"2m20s56ms","do":"scale","to":2,"workload":"web"}
  - {"at":"51s45ms","do":"scale","to":5,"workload":"web"}
  - {"at":"30s365ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2s22ms","do":"garble-pod","for":"1m30s"}
  - {"at":"3m20s463ms","do":"crash"}
  - {"at":"1m24s733ms","do":"garble-pod","for":"3s"}
  - {"at":"47s207ms","do":"crash"}
  - {"at":"4s741ms","before":"resize","do":"garble-pod","for":"3s"}
  - {"at":"3m42s4ms","before":"write","do":"garble-pod","for":"1m30s","skip":7}
  - {"at":"2m46s429ms","before":"write","do":"crash","skip":6}
  - {"at":"18s424ms","before":"list-pods","do":"garble-pod","for":"25s"}
  - {"at":"2m29s","do":"scale","to":2,"workload":"job4"}
  - {"at":"46s","do":"scale","to":2,"workload":"gang5"}
  - {"do":"stock-out","group":"a","times":2}
