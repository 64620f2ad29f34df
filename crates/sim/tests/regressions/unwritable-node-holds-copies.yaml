version: 1
about: A node whose removal cannot be undone is the only place for another group's volume copies.
seed: 24899304
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"29s","delete-time":"10s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true,"reuses-names":true}
storage: {"rebuild-time":"20s","volumes":[{"copies":2,"first-on":1,"in-use":true,"pinned":false},{"copies":3,"first-on":7,"in-use":true,"pinned":false}]}
groups:
  - {"max":4,"name":"a","nodes":4}
  - {"cpu":"2000m","max":5,"name":"b","nodes":2,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"20s450ms","do":"scale","to":4,"workload":"web"}
  - {"at":"1m55s45ms","do":"scale","to":3,"workload":"web"}
  - {"at":"2s303ms","before":"commit","call":"resize","do":"swallow","times":2}
  - {"after":"update-node","at":"4s137ms","do":"garble-pod","for":"45s","skip":8}
  - {"at":"2m29s8ms","do":"forge-record"}
  - {"after":"write-ledger","at":"55s722ms","do":"garble-pod","for":"2m30s","skip":5}
  - {"at":"1m36s620ms","before":"commit","do":"forge-record"}
  - {"at":"56s186ms","call":"update-node","do":"busy","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
