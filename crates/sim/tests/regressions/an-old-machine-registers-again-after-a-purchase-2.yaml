version: 1
about: An old machine registers again after a purchase that did not help.
seed: 11050580
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"48s","can-replace":true,"cancels-safely":true,"delete-time":"2s","deletes-late":true,"deletes-nodes":true,"lists-all":true,"reads-existence":true,"repeats-cut-again":true}
groups:
  - {"max":6,"name":"a","nodes":2,"reserved-memory":"1024Mi"}
  - {"managed":false,"name":"other","nodes":1,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"3m47s263ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m45s860ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"16s574ms","before":"undo","do":"reregister"}
  - {"after":"commit","at":"9s139ms","do":"reregister"}
  - {"after":"commit","at":"7s763ms","call":"cloud","do":"refuse","for":"45s","skip":1}
  - {"at":"3m42s8ms","before":"prepare","do":"reregister"}
  - {"after":"any","at":"3m44s822ms","do":"taint","skip":5}
  - {"at":"2m32s687ms","do":"taint"}
  - {"after":"write","at":"1s972ms","call":"read-group","do":"refuse","skip":5,"times":1}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"1m36s","do":"scale","to":3,"workload":"local"}
  - {"at":"10m14s","do":"scale","to":0,"workload":"local"}
