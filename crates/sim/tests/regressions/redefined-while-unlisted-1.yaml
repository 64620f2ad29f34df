version: 1
about: Machines that were asked for before a redefinition say nothing of the new definition
seed: 6029769
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"43s","builds":true,"delete-time":"10s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"name":"a","nodes":1,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":4,"name":"b","nodes":1,"reserved-memory":"1024Mi","zone":"b"}
  - {"cpu":"2000m","max":5,"name":"c","nodes":2,"reserved-memory":"1024Mi","zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"6000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"2m6s763ms","do":"scale","to":1,"workload":"web"}
  - {"at":"2m50s837ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"56s618ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"1m11s804ms","do":"scale","to":1,"workload":"web"}
  - {"at":"52s440ms","do":"preempt"}
  - {"after":"any","at":"1m35s960ms","do":"not-ready","for":"12s","skip":2}
  - {"at":"1m9s","cpu":"8000m","do":"redefine","group":"a"}
  - {"at":"1m45s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m9s","do":"scale","to":0,"workload":"heavy"}
