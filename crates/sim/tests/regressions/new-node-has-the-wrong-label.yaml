version: 1
about: A node that was bought for a pod registers with a label that the pod refuses, and is slow to become Ready.
seed: 24097150
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"48s","delete-time":"1m30s","deletes-nodes":true,"states":"hidden"}
groups:
  - {"max":5,"name":"a","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":3,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
  - {"cpu":"100m","name":"tolerant","tolerates":["ToBeDeletedByClusterAutoscaler","status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating","node.kubernetes.io/unschedulable"]}
timeline:
  - {"at":"18s545ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"23s238ms","before":"prepare","do":"crash","skip":1}
  - {"at":"1m1s171ms","before":"write","by":"30s","do":"clock-behind","skip":6}
  - {"at":"49s919ms","do":"crash"}
  - {"at":"830ms","before":"resize","by":"1h","do":"clock-behind"}
  - {"after":"write-ledger","at":"5s670ms","do":"stale-reads","for":"25s","skip":8}
  - {"after":"delete-node","at":"394ms","do":"stale-reads","for":"45s","skip":1}
  - {"at":"58s746ms","do":"stale-reads","for":"3s"}
  - {"at":"1m52s642ms","before":"any","do":"stale-reads","for":"1m30s","skip":6}
  - {"at":"12s635ms","before":"resize","do":"stale-reads","for":"2m30s","group":"a","skip":1}
  - {"after":"list-pods","at":"2m18s193ms","do":"stale-reads","for":"2m30s","group":"a","skip":1}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"1m18s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m15s","do":"scale","to":0,"workload":"local"}
