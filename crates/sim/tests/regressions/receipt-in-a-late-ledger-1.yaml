version: 1
about: A ledger that is read late names the removal that left a receipt.
seed: 2002220
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"38s","delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","reuses-names":true}
groups:
  - {"cpu":"2000m","max":5,"name":"a","nodes":4}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":4,"spread":["zone"]}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":5}
timeline:
  - {"at":"1m51s741ms","do":"scale","to":4,"workload":"web"}
  - {"at":"55s485ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m10s908ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"19s123ms","before":"write","do":"reregister","skip":2}
  - {"at":"27s517ms","do":"reregister"}
  - {"after":"prepare","at":"11s652ms","call":"commit","do":"delay","skip":1,"times":1}
  - {"at":"6s83ms","before":"write","do":"reregister","skip":7}
  - {"after":"commit","at":"20s3ms","do":"reregister"}
  - {"after":"update-node","at":"1s803ms","call":"commit","do":"lose-reply","group":"other","skip":11,"times":3}
  - {"at":"3m4s","do":"declare-faulty","for":"1m5s","node":"other-1"}
  - {"at":"2m18s","do":"silence","for":"1m40s","node":"a-2"}
  - {"at":"1m58s","do":"not-ready","for":"1m40s","node":"other-1"}
  - {"after":"commit","do":"refuse-ledger","for":"45s","note":"a blind spell"}
  - {"after":"commit","do":"crash","note":"a blind spell"}
