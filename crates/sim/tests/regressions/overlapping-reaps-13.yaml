version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 19161
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"55s","cancels-safely":true,"delete-time":"2s","repeats-cut-again":true,"reuses-names":true,"states":"shown"}
storage: {"rebuild-time":"1m30s","volumes":[{"copies":3,"first-on":8,"in-use":true,"pinned":false},{"copies":1,"first-on":6,"in-use":true,"pinned":false},{"copies":2,"first-on":10,"in-use":true,"pinned":false}]}
groups:
  - {"age":"84h","cpu":"2000m","max":3,"min":2,"name":"a","nodes":3}
  - {"age":"160h","max":4,"min":3,"name":"b","nodes":4,"zone":"b"}
  - {"max":6,"min":4,"name":"c","nodes":5,"zone":"c"}
workloads:
  - {"cpu":"1500m","name":"web","one-per-node":true,"replicas":6,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":12}
timeline:
  - {"at":"10s672ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"27s641ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"write","at":"2s15ms","call":"resize","do":"swallow","group":"b","skip":9,"times":3}
  - {"after":"undo","at":"51s464ms","do":"crash","skip":1}
  - {"at":"23s192ms","call":"resize","do":"swallow","group":"b","times":3}
  - {"at":"676ms","before":"resize","do":"crash"}
  - {"after":"any","at":"13s754ms","do":"crash"}
  - {"at":"3m37s69ms","before":"any","do":"crash","skip":11}
  - {"at":"5s550ms","call":"commit","do":"delay-past-window","group":"a","times":2}
  - {"after":"write","at":"21s312ms","do":"crash","skip":6}
  - {"at":"2m13s","do":"deadlock","node":"a-1"}
  - {"do":"launch-sick","times":3}
  - {"do":"launch-sick","for":"3m20s","times":2}
  - {"at":"20s","do":"flap","node":"c-2","times":4}
  - {"after":"write-storage","at":"11s","do":"crash"}
  - {"after":"read-storage","at":"38s","do":"protect","skip":2}
