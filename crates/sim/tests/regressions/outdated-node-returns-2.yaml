version: 1
about: An old node of a redefined group returns to service or to its listing.
seed: 8524
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"51s","delete-time":"1m30s","lists-serials":true,"removal":"mark-then-decrement"}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":1,"first-on":4,"in-use":false,"pinned":true},{"copies":1,"first-on":11,"in-use":false,"pinned":false},{"copies":1,"first-on":7,"in-use":false,"pinned":false},{"copies":1,"first-on":1,"in-use":false,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":6,"min":1,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"tolerant","tolerates":["ToBeDeletedByClusterAutoscaler","status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating","node.kubernetes.io/unschedulable"]}
timeline:
  - {"at":"1m3s551ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m3s392ms","do":"scale","to":1,"workload":"web"}
  - {"at":"11s647ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m12s961ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"17s149ms","before":"resize","do":"stall","for":"45s"}
  - {"at":"5s296ms","before":"write","do":"crash","skip":3}
  - {"at":"1m40s381ms","do":"partial-reads","for":"1m30s","group":"a"}
  - {"at":"20s54ms","before":"fence","do":"crash","for":"1m30s","skip":1}
  - {"at":"16s783ms","before":"resize","do":"crash"}
  - {"at":"1m32s242ms","do":"crash","for":"25s"}
  - {"at":"1m41s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"2m50s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m41s","do":"scale","to":0,"workload":"heavy"}
