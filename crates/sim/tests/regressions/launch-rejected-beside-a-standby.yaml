version: 1
about: One reap's launch is rejected, while another leaves a standby.
seed: 4037514
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-force":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"14s","builds":true,"delete-time":"10s","repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"age":"84h","max":5,"min":2,"name":"a","nodes":2}
  - {"age":"84h","max":7,"min":6,"name":"b","nodes":6,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m54s381ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"34s621ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m10s366ms","do":"scale","to":0,"workload":"web"}
  - {"after":"evict","at":"942ms","call":"resize","do":"delay-past-window","group":"a","times":1}
  - {"at":"1m49s466ms","call":"resize","do":"delay-past-window","for":"25s"}
  - {"at":"1m2s327ms","call":"commit","do":"delay-past-window","for":"45s"}
  - {"at":"3s527ms","call":"commit","do":"delay-past-window","times":1}
  - {"at":"29s473ms","before":"write","call":"commit","do":"delay-past-window","for":"2m30s","skip":4}
  - {"at":"10s361ms","before":"write","call":"commit","do":"delay-past-window","for":"3s","skip":1}
  - {"at":"1m27s","do":"partition","zone":"a"}
  - {"after":"commit","do":"deadlock","for":"6m40s","skip":1}
  - {"after":"evict","do":"silence-watch","for":"25s","note":"a blind spell"}
  - {"after":"evict","do":"pause","for":"45s","note":"a blind spell"}
  - {"at":"42s","call":"commit","do":"refuse","for":"10m","group":"b"}
