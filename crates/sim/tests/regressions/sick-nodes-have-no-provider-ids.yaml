version: 1
about: A mass failure includes Nodes that have no provider id yet.
seed: 9120806
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"10s","cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"lists-serials":true,"reuses-names":true}
storage: {"rebuild-time":"3s","tidies":true,"volumes":[{"copies":1,"first-on":0,"in-use":false,"pinned":false},{"copies":2,"first-on":4,"in-use":true,"pinned":false},{"copies":1,"first-on":6,"in-use":true,"pinned":false},{"copies":1,"first-on":4,"in-use":true,"pinned":false}]}
groups:
  - {"max":2,"min":1,"name":"a","nodes":1}
  - {"max":8,"min":4,"name":"b","nodes":5,"zone":"b"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":3,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":7}
timeline:
  - {"at":"1m37s801ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m38s911ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m50s643ms","do":"scale","to":1,"workload":"batch"}
  - {"after":"update-node","at":"3m39s528ms","do":"stall","for":"45s","skip":8}
  - {"at":"2m18s103ms","do":"hide-ids","for":"3s","group":"a"}
  - {"at":"1m5s303ms","do":"stale-reads","for":"12s"}
  - {"at":"3m55s623ms","before":"write","do":"stale-reads","for":"1m30s","skip":1}
  - {"after":"resize","at":"2m33s215ms","do":"hide-ids","for":"12s","skip":1}
  - {"at":"15s104ms","before":"write","do":"hide-ids","for":"2m30s","skip":2}
  - {"at":"3m24s422ms","do":"hide-ids","for":"12s","group":"other"}
  - {"at":"3m29s696ms","do":"stall","for":"2m30s"}
  - {"at":"3m26s325ms","before":"list-pods","do":"stock-out","for":"3s"}
  - {"at":"37s","do":"reclaim","zone":"b"}
  - {"at":"2m52s","do":"declare-faulty","for":"1m15s","node":"b-5"}
  - {"do":"launch-sick","for":"1m40s","times":3}
  - {"at":"44s","do":"partition","zone":"a"}
  - {"at":"1m22s","do":"not-ready","node":"a-1"}
  - {"after":"write-storage","at":"8s","do":"crash","skip":3}
  - {"at":"15s","do":"lose-ledger"}
  - {"after":"read-storage","at":"5s","do":"lose-ledger"}
