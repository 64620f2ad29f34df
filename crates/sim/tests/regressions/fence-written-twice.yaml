version: 1
about: The fence is written twice, and its record is then erased.
seed: 30268
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"23s","delete-time":"2s","reuses-names":true,"states":"shown"}
groups:
  - {"max":4,"name":"a","nodes":4}
  - {"max":5,"name":"b","nodes":1,"zone":"b"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"18s519ms","do":"scale","to":3,"workload":"web"}
  - {"at":"31s694ms","do":"scale","to":4,"workload":"web"}
  - {"at":"2m29s479ms","do":"scale","to":6,"workload":"web"}
  - {"at":"3m414ms","do":"scale","to":2,"workload":"web"}
  - {"at":"16s836ms","call":"update-node","do":"repeat","group":"a","times":2}
  - {"at":"2s233ms","before":"resize","call":"write","do":"repeat","times":3}
  - {"after":"write","at":"16s182ms","do":"erase-record","skip":10}
  - {"after":"list-pods","at":"19s594ms","do":"erase-record"}
