version: 1
about: A single pass dies just after a reap's delete, and the next has another node to reap.
seed: 20026499
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"57s","delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","max":2,"min":1,"name":"a","nodes":2}
  - {"age":"160h","cpu":"2000m","max":7,"min":5,"name":"b","nodes":6,"zone":"b"}
workloads:
  - {"cpu":"1500m","name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"tolerant","tolerates":["ToBeDeletedByClusterAutoscaler","status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating","node.kubernetes.io/unschedulable"]}
timeline:
  - {"at":"1m37s929ms","do":"scale","to":2,"workload":"web"}
  - {"at":"2m50s368ms","do":"scale","to":1,"workload":"web"}
  - {"at":"3m47s178ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m248ms","do":"scale","to":3,"workload":"batch"}
  - {"after":"commit","at":"2m28s38ms","do":"crash"}
  - {"after":"list-pods","at":"2s831ms","call":"commit","do":"swallow","for":"3s","skip":1}
  - {"at":"3m23s12ms","do":"taint"}
  - {"at":"840ms","before":"write","call":"resize","do":"swallow","group":"b","skip":11,"times":3}
  - {"at":"6s194ms","call":"commit","do":"swallow","times":3}
  - {"after":"write","at":"3m21s65ms","do":"crash","skip":1}
  - {"after":"fence","at":"1s374ms","do":"crash","skip":1}
  - {"at":"10s141ms","before":"write-ledger","call":"commit","do":"swallow","for":"1m30s","skip":12}
  - {"after":"fence","do":"silence"}
  - {"after":"fence","do":"not-ready"}
  - {"at":"2m56s","do":"not-ready","for":"6m40s","node":"a-2"}
  - {"after":"fence","do":"deadlock","for":"1m5s"}
  - {"at":"2m30s","do":"partition","nodes":2}
  - {"at":"1m49s","do":"preempt","node":"a-2"}
