version: 1
about: A booking that could be anywhere is counted on the one group that headroom can use, whose new nodes then look idle.
seed: 7304
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "default"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"expander":"priority","initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","provisioning-request-initial-backoff-time":"20s","provisioning-request-max-backoff-time":"4m","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"50s","can-replace":true,"delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"reads-existence":true,"repeats-cut-again":true}
groups:
  - {"max":4,"name":"a","nodes":1,"pool":"pool","price":"0.132","priority":1}
  - {"max":4,"name":"b","nodes":2,"pool":"pool","price":"0.1","priority":1,"zone":"b"}
  - {"managed":false,"max":4,"name":"other","nodes":1,"price":"0.228","priority":3}
  - {"cpu":"2000m","max":4,"memory":"8192Mi","name":"small","nodes":1,"pool":"pool","price":"0.086","priority":1,"zone":"b"}
  - {"cpu":"8000m","max":4,"memory":"32768Mi","name":"large","pool":"pool","price":"0.24","priority":1}
workloads:
  - {"cpu":"1500m","name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"3500m","gang":6,"name":"job5","replicas":0,"request":{"admit-time":"10m20s","class":"atomic","valid-for":null}}
  - {"cpu":"900m","headroom":3,"name":"spare6","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"1m55s949ms","do":"scale","to":2,"workload":"web"}
  - {"at":"2m22s383ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m36s905ms","do":"stall","for":"3s"}
  - {"do":"resolve","for":"7m"}
  - {"at":"1m23s","call":"resize","do":"lose-reply","for":"1m15s","group":"other"}
  - {"at":"35s","do":"stock-out","for":"26s","group":"large"}
  - {"at":"1m42s","do":"scale","to":6,"workload":"job5"}
  - {"at":"3m25s","do":"scale","to":7,"workload":"job5"}
  - {"at":"2m19s","do":"scale","to":3,"workload":"spare6"}
  - {"at":"3m56s","do":"scale","to":0,"workload":"spare6"}
  - {"do":"stock-out","for":"4m24s","group":"large"}
