version: 1
about: Pods that cannot be decoded make it seem that a purchase would complete a request.
seed: 13158
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","provisioning-request-initial-backoff-time":"20s","provisioning-request-max-backoff-time":"4m","reap-drifted":true,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"26s","delete-time":"1m30s","deletes-nodes":true,"reads-existence":true,"reuses-names":true}
groups:
  - {"cpu":"2000m","max":4,"min":1,"name":"a","nodes":2}
  - {"cpu":"2000m","max":4,"name":"b","nodes":1,"zone":"b"}
workloads:
  - {"can-finish":false,"cpu":"1500m","name":"web","replicas":3}
  - {"can-finish":false,"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"can-finish":false,"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"can-finish":false,"cpu":"1800m","name":"job4","replicas":0,"request":{"admit-time":"0s","class":"atomic","valid-for":null}}
  - {"can-finish":false,"cpu":"3500m","name":"job5","replicas":0,"request":{"admit-time":"0s","class":"atomic","valid-for":null}}
  - {"buffer":2,"can-finish":false,"cpu":"3500m","name":"spare6","replicas":0}
timeline:
  - {"at":"3m50s504ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"2m5s210ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m30s828ms","do":"scale","to":6,"workload":"web"}
  - {"after":"write","at":"21s113ms","do":"garble-pod","for":"25s","skip":5}
  - {"at":"3m7s241ms","before":"update-node","do":"garble-pod","for":"2m30s","skip":4}
  - {"after":"write","at":"17s532ms","do":"garble-pod","for":"12s","skip":10}
  - {"at":"18s246ms","before":"write","do":"garble-pod","for":"1m30s","skip":1}
  - {"after":"write-ledger","at":"3m3s770ms","do":"garble-pod","for":"45s","skip":4}
  - {"at":"1m43s759ms","before":"commit","do":"garble-pod","for":"2m30s","skip":1}
  - {"after":"update-node","at":"2m41s15ms","do":"garble-pod","for":"3s","skip":10}
  - {"after":"write","at":"55s522ms","do":"garble-pod","for":"3s","skip":11}
  - {"at":"1m41s808ms","do":"garble-pod","for":"1m30s"}
  - {"at":"58s","do":"scale","to":6,"workload":"job4"}
  - {"at":"3m","do":"scale","to":0,"workload":"job4"}
  - {"at":"2m10s","do":"scale","to":2,"workload":"job5"}
  - {"at":"3m16s","do":"scale","to":0,"workload":"job5"}
  - {"call":"write-status","do":"repeat","times":1}
  - {"at":"2m8s","do":"silence-watch","for":"17s","watch":"requests"}
  - {"at":"1m25s","do":"scale","to":2,"workload":"spare6"}
  - {"at":"3m42s","do":"scale","to":0,"workload":"spare6"}
  - {"do":"stock-out","for":"5m52s","group":"a"}
  - {"at":"2m31s","do":"new-image","group":"b"}
