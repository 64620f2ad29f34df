version: 1
about: A scheduler that packs puts moved pods where the headroom was, and the node that is bought back is moved again.
seed: 207
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "fullest"
settings: {"consolidate":true,"daemonset-eviction-for-empty-nodes":true,"expander":"least-nodes","force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"provisioning-request-max-backoff-time":"4m","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"42s","can-replace":true,"delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"reads-existence":true,"reuses-names":true}
groups:
  - {"max":5,"name":"a","nodes":3,"price":"0.132"}
  - {"max":4,"min":1,"name":"b","nodes":3,"price":"0.152","zone":"b"}
  - {"cpu":"2000m","max":6,"memory":"8192Mi","name":"small","price":"0.106"}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large","price":"0.392"}
workloads:
  - {"name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"3500m","name":"job5","one-per-node":true,"replicas":0,"request":{"admit-time":"0s","class":"atomic","valid-for":null},"selector":{"group":"small"}}
  - {"cpu":"3500m","headroom":1,"name":"spare6","replicas":0,"selector":{"group":"large"}}
timeline:
  - {"at":"1m58s371ms","do":"scale","to":9,"workload":"web"}
  - {"at":"49s681ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m7s503ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m58s151ms","do":"scale","to":3,"workload":"web"}
  - {"at":"2m1s650ms","do":"cordon"}
  - {"after":"fence","at":"15s265ms","do":"cordon"}
  - {"at":"1s998ms","before":"prepare","call":"commit","do":"swallow","group":"a","skip":1,"times":1}
  - {"at":"5s906ms","before":"write","do":"cordon","skip":12}
  - {"after":"write","at":"1m39s658ms","do":"crash","skip":8}
  - {"after":"prepare","at":"11s95ms","call":"commit","do":"swallow","for":"12s"}
  - {"at":"3m42s706ms","do":"crash","for":"2m30s"}
  - {"at":"5s158ms","before":"prepare","call":"resize","do":"swallow","for":"25s"}
  - {"at":"2m26s","do":"scale","to":1,"workload":"job5"}
  - {"at":"1s","do":"scale","to":0,"workload":"spare6"}
  - {"at":"30s","do":"scale","to":1,"workload":"spare6"}
  - {"do":"fail-launches","for":"3m34s","group":"a"}
