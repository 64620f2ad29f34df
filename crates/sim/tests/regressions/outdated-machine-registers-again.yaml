version: 1
about: Machines of an earlier definition register again.
seed: 102570
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"24s","can-replace":true,"deletes-nodes":true,"lists-all":true,"lists-serials":true,"reads-existence":true,"replaces-in-place":true,"reuses-names":true}
groups:
  - {"cpu":"2000m","max":4,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"1500m","name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"3000m","name":"heavy","replicas":0,"selector":{"group":"a"}}
timeline:
  - {"at":"2m21s263ms","do":"scale","to":0,"workload":"web"}
  - {"at":"1m31s592ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"delete-node","at":"3m53s381ms","do":"reregister","skip":1}
  - {"at":"18s831ms","before":"any","call":"commit","do":"delay","skip":11,"times":3}
  - {"after":"commit","at":"536ms","call":"commit","do":"delay-past-window","group":"a","skip":1,"times":1}
  - {"at":"1m31s946ms","call":"resize","do":"delay","for":"3s"}
  - {"at":"22s303ms","call":"prepare","do":"delay","times":2}
  - {"after":"write","at":"2m28s177ms","call":"any","do":"delay","for":"3s","skip":6}
  - {"after":"commit","at":"15s811ms","call":"write","do":"delay","times":3}
  - {"after":"write","at":"33s827ms","do":"reregister","skip":9}
  - {"at":"20s544ms","call":"commit","do":"delay-past-window","times":1}
  - {"at":"1m33s","cpu":"4000m","do":"redefine","group":"a"}
  - {"at":"2m24s","do":"scale","to":3,"workload":"heavy"}
  - {"at":"11m33s","do":"scale","to":0,"workload":"heavy"}
