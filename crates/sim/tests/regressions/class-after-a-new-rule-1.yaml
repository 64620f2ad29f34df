version: 1
about: A purchase that did not help is remembered when a rule begins to read a label
seed: 7028135
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"18s","cancels-safely":true,"delete-time":"10s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":5,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":6,"min":1,"name":"b","nodes":3,"reserved-memory":"1024Mi","zone":"b"}
  - {"max":6,"min":1,"name":"c","nodes":1,"reserved-memory":"1024Mi","zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","one-per-node":true,"replicas":0}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"51s815ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m21s991ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m10s983ms","do":"scale","to":5,"workload":"web"}
  - {"at":"2m11s632ms","do":"scale","to":3,"workload":"web"}
  - {"after":"any","at":"10s353ms","do":"erase-record","skip":9}
  - {"after":"commit","at":"23s45ms","do":"crash"}
  - {"at":"6s933ms","before":"resize","by":"5s","do":"clock-ahead","skip":1}
  - {"after":"commit","at":"8s98ms","call":"observe","do":"repeat","group":"c","skip":1,"times":3}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"1m","do":"scale","to":3,"workload":"local"}
  - {"at":"10m10s","do":"scale","to":0,"workload":"local"}
