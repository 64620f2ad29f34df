version: 1
about: A successor judges a ghost's age again
seed: 6009687
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"18s","delete-time":"2s","states":"shown"}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":1,"first-on":4,"in-use":true,"pinned":false}]}
groups:
  - {"cpu":"2000m","max":6,"min":5,"name":"a","nodes":5,"reserved-memory":"1024Mi"}
  - {"cpu":"2000m","max":2,"min":2,"name":"b","nodes":2,"reserved-memory":"1024Mi"}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":5,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":7}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"1m5s852ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m947ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"1m43s716ms","do":"scale","to":3,"workload":"web"}
  - {"after":"evict","at":"17s493ms","call":"undo","do":"busy","for":"45s","skip":1}
  - {"after":"fence","at":"2m18s308ms","do":"crash","for":"45s"}
  - {"at":"34s792ms","by":"30s","do":"clock-behind"}
  - {"at":"11s821ms","before":"write-ledger","do":"crash"}
  - {"after":"commit","at":"43s172ms","by":"2m","do":"clock-behind"}
  - {"after":"delete-node","at":"2m58s178ms","do":"crash","skip":1}
  - {"at":"1m3s436ms","by":"1h","do":"clock-behind"}
  - {"at":"2m58s352ms","do":"crash","for":"45s"}
  - {"at":"2m58s636ms","by":"1h","do":"clock-behind"}
  - {"at":"22s610ms","do":"hang-pods","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"1m41s","do":"reclaim","zone":"a"}
  - {"at":"1m11s","do":"not-ready","for":"1m15s","node":"a-1"}
  - {"at":"1m48s","do":"silence","for":"1m5s","node":"b-2"}
  - {"at":"1m42s","do":"deadlock","node":"a-2"}
  - {"at":"12s","do":"preempt"}
  - {"at":"24s","do":"not-ready","for":"20s"}
  - {"do":"resolve","for":"7m"}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"1m22s","do":"scale","to":3,"workload":"local"}
  - {"at":"10m15s","do":"scale","to":0,"workload":"local"}
  - {"after":"list-pods","do":"silence-watch","for":"12s","note":"a blind spell"}
  - {"after":"list-pods","do":"pause","for":"45s","note":"a blind spell"}
