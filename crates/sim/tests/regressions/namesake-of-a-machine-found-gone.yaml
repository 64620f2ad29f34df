version: 1
about: A person finds a machine gone, and another takes its id.
seed: 19595
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"34s","delete-time":"1m30s","reuses-names":true,"states":"shown"}
groups:
  - {"max":4,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"3m35s471ms","do":"scale","to":0,"workload":"web"}
  - {"at":"3m50s316ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"3m6s98ms","do":"pause-controller","for":"1m30s","group":"a"}
  - {"at":"10s268ms","before":"list-pods","do":"pause-controller","for":"3s","group":"a","skip":1}
  - {"at":"3m48s360ms","do":"pause-controller","for":"2m30s"}
  - {"after":"write","at":"10s414ms","do":"pause-controller","for":"45s","skip":4}
  - {"at":"51s127ms","do":"pause-controller","for":"12s"}
  - {"after":"undo","at":"1m31s741ms","do":"stale-reads","for":"25s","skip":1}
  - {"at":"1m58s494ms","do":"pause-controller","for":"12s","group":"a"}
  - {"at":"20s825ms","before":"fence","do":"pause-controller","for":"3s"}
  - {"do":"resolve","for":"7m"}
  - {"at":"1m38s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"1m47s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m38s","do":"scale","to":0,"workload":"heavy"}
