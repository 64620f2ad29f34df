version: 1
about: The expander's choice of nodes would use up a quota within which larger ones hold the whole request.
seed: 7533
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"consolidate":true,"consolidate-min-saving":"0.02/h","cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"expander":"price","initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"provisioning-request-initial-backoff-time":"20s","provisioning-request-max-backoff-time":"4m","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"55s","cancels-safely":true,"delete-time":"10s","repeats-cut-again":true,"reuses-names":true,"states":"shown"}
groups:
  - {"max":4,"min":1,"name":"a","nodes":2,"price":"0.12"}
  - {"cpu":"1000m","max":4,"memory":"4096Mi","name":"small","price":"0.042"}
  - {"cpu":"8000m","max":4,"memory":"32768Mi","name":"large","price":"0.336"}
workloads:
  - {"cpu":"900m","name":"web","replicas":0,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"1800m","name":"job4","replicas":0,"request":{"admit-time":"0s","class":"atomic","valid-for":null}}
  - {"cpu":"1800m","gang":23,"name":"gang5","replicas":0}
quotas:
  - {"name":"cap","nodes":5}
timeline:
  - {"at":"3m31s81ms","do":"scale","to":2,"workload":"web"}
  - {"at":"59s262ms","do":"scale","to":0,"workload":"web"}
  - {"at":"4s299ms","do":"scale","to":8,"workload":"web"}
  - {"at":"1m51s85ms","do":"crash"}
  - {"after":"commit","at":"3m20s548ms","do":"crash"}
  - {"at":"1m37s16ms","do":"crash"}
  - {"at":"39s536ms","do":"crash"}
  - {"at":"1m29s","do":"scale","to":16,"workload":"job4"}
  - {"call":"write-status","do":"delay","times":3}
  - {"at":"2m26s","do":"scale","to":24,"workload":"gang5"}
  - {"at":"4m30s","do":"scale","to":0,"workload":"gang5"}
  - {"do":"launch-duds","group":"a"}
  - {"do":"launch-duds","for":"2m37s","group":"large"}
