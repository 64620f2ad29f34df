version: 1
about: A replacement that is called off leaves its new machine to one that deleted first
seed: 5006166
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-force":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"49s","can-replace":true,"delete-time":"1m30s","lists-all":true,"lists-serials":true,"reads-existence":true,"replaces-in-place":true,"reuses-names":true}
groups:
  - {"age":"84h","cpu":"2000m","max":9,"min":5,"name":"a","nodes":6}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"1m35s133ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"14s858ms","do":"scale","to":6,"workload":"web"}
  - {"at":"2m23s523ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m58s785ms","do":"hold-deletes","for":"1m30s","group":"a"}
  - {"at":"3m55s931ms","do":"second-leader","for":"45s"}
  - {"at":"52s717ms","do":"cordon"}
  - {"at":"3m38s980ms","do":"second-leader","for":"25s"}
  - {"at":"1m55s436ms","before":"write-ledger","do":"hold-deletes","for":"2m30s","skip":11}
  - {"after":"resize","do":"flap","skip":1,"times":1}
  - {"at":"12s","do":"silence","for":"1m15s","node":"a-6"}
  - {"at":"54s","do":"silence","node":"a-2"}
  - {"after":"list-pods","do":"flap","times":2}
  - {"at":"2m1s","do":"deadlock","for":"1m5s","node":"a-3"}
