version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 7878
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"14s","cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"3s","volumes":[{"copies":2,"first-on":8,"in-use":false,"pinned":false},{"copies":1,"first-on":5,"in-use":false,"pinned":false}]}
groups:
  - {"min":1,"name":"a","nodes":7}
workloads:
  - {"cpu":"1500m","name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"53s301ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"2m56s348ms","do":"scale","to":8,"workload":"web"}
  - {"at":"2m12s52ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"10s378ms","before":"commit","do":"crash","for":"45s"}
  - {"at":"3m15s636ms","do":"crash"}
  - {"at":"2m3s5ms","do":"hide-ids","for":"25s"}
  - {"at":"2m57s","do":"degrade","node":"a-4"}
  - {"at":"1m12s","do":"flap","node":"a-6","times":4}
  - {"after":"fence","do":"silence","skip":1}
  - {"do":"launch-duds","times":2}
