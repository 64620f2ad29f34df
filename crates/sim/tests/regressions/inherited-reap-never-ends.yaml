version: 1
about: A successor takes over a reap that no ledger vouches for, and its machine never goes.
seed: 24644429
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"32s","can-replace":true,"lists-serials":true,"reads-existence":true,"reuses-names":true}
groups:
  - {"max":7,"min":6,"name":"a","nodes":7}
  - {"age":"84h","max":4,"name":"b","nodes":3}
  - {"age":"84h","cpu":"2000m","max":4,"name":"c","nodes":4,"zone":"c"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m55s339ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"3m52s364ms","do":"scale","to":0,"workload":"web"}
  - {"at":"1m46s944ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"1m36s135ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"20s516ms","do":"cordon"}
  - {"at":"19s495ms","before":"undo","do":"hide-ids","for":"2m30s","skip":1}
  - {"at":"3m45s2ms","do":"cordon"}
  - {"after":"resize","at":"15s182ms","do":"cordon","skip":1}
  - {"after":"list-pods","at":"3m25s966ms","do":"hide-ids","for":"1m30s","group":"c"}
  - {"at":"11s645ms","before":"evict","do":"hide-ids","for":"45s","skip":1}
  - {"at":"9s68ms","do":"cordon"}
  - {"at":"23s649ms","do":"hold-deletes","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"after":"evict","do":"not-ready","for":"1m15s","skip":1}
  - {"after":"evict","do":"not-ready","for":"1m15s","skip":1}
  - {"at":"22s","do":"degrade","node":"b-2"}
  - {"at":"15s","do":"silence","for":"3m20s","node":"a-3"}
  - {"after":"commit","do":"refuse-ledger","for":"1m30s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
