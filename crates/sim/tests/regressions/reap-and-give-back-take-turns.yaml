version: 1
about: A group at its minimum is out of stock, and gives back each launch that a reap asks for.
seed: 24338156
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"44s","can-replace":true,"cancels-safely":true,"delete-time":"2s","deletes-late":true,"deletes-nodes":true,"lists-all":true,"reads-existence":true,"repeats-cut-again":true}
storage: {"rebuild-time":"20s","volumes":[{"copies":1,"first-on":9,"in-use":true,"pinned":false},{"copies":3,"first-on":5,"in-use":true,"pinned":false},{"copies":2,"first-on":5,"in-use":true,"pinned":false}]}
groups:
  - {"age":"160h","cpu":"2000m","max":4,"min":3,"name":"a","nodes":3}
  - {"max":6,"min":3,"name":"b","nodes":3}
  - {"max":3,"min":3,"name":"c","nodes":3}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"name":"web","replicas":0,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"40s595ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m9s491ms","do":"scale","to":0,"workload":"web"}
  - {"at":"37s117ms","before":"prepare","do":"crash","for":"45s"}
  - {"after":"commit","at":"46s172ms","do":"break-watch","for":"45s","skip":1}
  - {"at":"2m49s901ms","do":"crash"}
  - {"at":"1m37s540ms","before":"undo","do":"crash","skip":1}
  - {"at":"4s541ms","before":"fence","do":"partial-reads","for":"1m30s","skip":1}
  - {"at":"3m27s757ms","call":"commit","do":"repeat","for":"2m30s"}
  - {"at":"1s798ms","call":"resize","do":"repeat","times":3}
  - {"at":"2s190ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"45s","do":"silence","node":"b-3"}
  - {"at":"12s","do":"preempt","node":"b-1"}
  - {"after":"list-pods","do":"deadlock","for":"1m5s"}
  - {"at":"1m59s","do":"label","label":"governor.keikoproj.io/reap-unknown-disabled","node":"a-2"}
  - {"after":"write-storage","at":"36s","do":"preempt"}
  - {"after":"read-storage","at":"11s","do":"not-ready","for":"20s"}
  - {"do":"resolve","for":"7m"}
