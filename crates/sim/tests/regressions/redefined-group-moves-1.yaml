version: 1
about: A group is redefined, so that its old nodes are smaller than its next one.
seed: 2007950
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "default"
settings: {"consolidate":true,"expander":"price","initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"13s","can-replace":true,"deletes-nodes":true,"reads-existence":true,"repeats-cut-again":true}
groups:
  - {"max":5,"name":"a","nodes":4,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":6,"memory":"8192Mi","name":"small"}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large","nodes":1}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":5,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"2m30s669ms","do":"scale","to":2,"workload":"web"}
  - {"at":"10s933ms","call":"commit","do":"lose-request","times":2}
  - {"at":"4s594ms","do":"stale-mark"}
  - {"at":"21s313ms","call":"evict","do":"lose-request","times":2}
  - {"at":"13s141ms","before":"undo","do":"stale-mark"}
  - {"at":"3m57s503ms","do":"stale-mark"}
  - {"at":"3m19s848ms","do":"stale-mark"}
  - {"at":"1m29s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"2m9s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m29s","do":"scale","to":0,"workload":"heavy"}
  - {"at":"38s","call":"commit","do":"refuse","for":"1m30s","group":"a"}
