version: 1
about: A person raises the size again while a delete is in doubt.
seed: 23607
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"44s","builds":true,"delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":4,"name":"a","nodes":3}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
timeline:
  - {"at":"29s910ms","do":"scale","to":1,"workload":"web"}
  - {"at":"1m33s138ms","do":"resize","group":"a","to":1}
  - {"at":"2m28s847ms","before":"commit","do":"resize","group":"a","to":2}
  - {"at":"3m45s686ms","do":"hold-deletes","for":"45s","group":"a"}
  - {"at":"18s438ms","do":"resize","group":"other","to":1}
  - {"after":"commit","at":"11s98ms","call":"write","do":"delay","for":"2m30s","skip":1}
  - {"at":"24s511ms","before":"write","do":"resize","group":"a","skip":11,"to":3}
  - {"at":"2m22s37ms","do":"resize","group":"a","to":3}
  - {"at":"18s447ms","call":"any","do":"delay","times":2}
  - {"at":"7s229ms","call":"commit","do":"delay","group":"a","times":1}
