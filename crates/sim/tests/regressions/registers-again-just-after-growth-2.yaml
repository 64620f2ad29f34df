version: 1
about: A doomed machine registers again seconds after its group has grown, sooner than any new machine could boot.
seed: 24063011
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "fullest"
settings: {"balance-similar-node-groups":true,"consolidate":true,"expander":"least-nodes","initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"55s","builds":true,"delete-time":"1m30s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"min":1,"name":"a","nodes":3,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":5,"min":1,"name":"b","nodes":2,"price":"0.088","reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"2000m","max":6,"memory":"8192Mi","name":"small","price":"0.082","zone":"b"}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large","nodes":1,"price":"0.4"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"name":"web","one-per-node":true,"replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"tolerant","tolerates":["ToBeDeletedByClusterAutoscaler","status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating","node.kubernetes.io/unschedulable"]}
timeline:
  - {"at":"13s119ms","do":"scale","to":8,"workload":"web"}
  - {"at":"1m16s974ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"44s389ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m53s71ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"2m13s209ms","before":"delete-node","do":"reregister","skip":1}
  - {"at":"39s404ms","do":"bind","workload":"web"}
  - {"after":"delete-node","at":"20s244ms","do":"stale-reads","for":"45s","skip":1}
  - {"after":"delete-node","at":"23s277ms","do":"reregister","skip":1}
  - {"after":"evict","at":"3m2s533ms","do":"bind","workload":"web"}
  - {"at":"2m38s787ms","do":"reregister"}
  - {"at":"48s695ms","do":"bind","workload":"keep"}
  - {"at":"23s804ms","before":"commit","do":"reregister","skip":1}
  - {"at":"50s874ms","do":"hang-pods","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"16s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"17s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"10m16s","do":"scale","to":0,"workload":"heavy"}
  - {"after":"fence","do":"silence-watch","for":"40s","note":"a blind spell"}
  - {"after":"fence","do":"pause","for":"45s","note":"a blind spell"}
