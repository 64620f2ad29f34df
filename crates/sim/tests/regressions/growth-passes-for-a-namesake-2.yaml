version: 1
about: A doomed machine registers again while its group grows, where ids are reused and no states are listed.
seed: 11114844
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"44s","builds":true,"cancels-safely":true,"delete-time":"1m30s","may-confuse-names":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"3s","tidies":true,"volumes":[{"copies":2,"first-on":10,"in-use":true,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":6,"min":1,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":4,"name":"b","nodes":3,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"2000m","max":6,"name":"c","nodes":2,"reserved-memory":"1024Mi","zone":"c"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":6,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"3m44s694ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"1m56s243ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"resize","at":"3m24s627ms","do":"reregister","skip":1}
  - {"after":"fence","at":"2m14s134ms","do":"reregister","skip":1}
  - {"at":"1m19s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"1m39s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m19s","do":"scale","to":0,"workload":"heavy"}
