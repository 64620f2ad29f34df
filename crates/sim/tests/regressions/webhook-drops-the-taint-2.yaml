version: 1
about: A webhook drops the taint, and the answer or the leader is lost.
seed: 5172
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"58s","cancels-safely":true,"delete-time":"10s","deletes-nodes":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"3s","volumes":[{"copies":1,"first-on":2,"in-use":false,"pinned":false},{"copies":1,"first-on":10,"in-use":false,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":6,"min":2,"name":"a","nodes":3}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"name":"web","replicas":5}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":2}
timeline:
  - {"at":"1m38s860ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"57s785ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"57s11ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m5s209ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"resize","at":"1m58s54ms","do":"crash","for":"25s"}
  - {"at":"2s995ms","before":"delete-node","do":"partial-reads","for":"3s","skip":1}
  - {"at":"8s838ms","before":"prepare","call":"commit","do":"delay-past-window","for":"25s","skip":1}
  - {"at":"13s839ms","before":"delete-node","do":"crash"}
  - {"after":"fence","at":"8s614ms","do":"partial-reads","for":"25s","group":"a","skip":1}
  - {"at":"1m37s397ms","before":"write-ledger","do":"partial-reads","for":"2m30s","skip":12}
  - {"at":"21s763ms","call":"commit","do":"delay-past-window","group":"a","times":3}
  - {"after":"commit","at":"4s537ms","call":"commit","do":"delay-past-window","for":"2m30s","group":"a","skip":1}
  - {"after":"list-pods","do":"silence","skip":1}
  - {"at":"15s","do":"silence","for":"1m15s","node":"a-3"}
  - {"after":"list-pods","do":"silence","for":"30s"}
  - {"at":"29s","do":"flap","node":"a-2","times":4}
  - {"at":"56s","do":"partition","for":"1m40s","group":"a"}
  - {"after":"read-storage","at":"38s","do":"crash","skip":1}
  - {"after":"list-pods","do":"silence-watch","for":"40s","note":"a blind spell"}
  - {"after":"list-pods","do":"pause","for":"45s","note":"a blind spell"}
  - {"at":"2m","do":"revert-taints","for":"12s"}
