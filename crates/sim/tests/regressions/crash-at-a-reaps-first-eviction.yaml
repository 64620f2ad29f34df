version: 1
about: The leader dies at a reap's first eviction, while another node is dead.
seed: 29782
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"44s","can-replace":true,"delete-time":"2s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
storage: {"rebuild-time":"3s","tidies":true,"volumes":[{"copies":1,"first-on":7,"in-use":false,"pinned":false},{"copies":1,"first-on":2,"in-use":false,"pinned":false},{"copies":2,"first-on":4,"in-use":false,"pinned":false}]}
groups:
  - {"max":5,"min":4,"name":"a","nodes":5}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":2}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"3m42s419ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"1m49s24ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m24s291ms","do":"scale","to":1,"workload":"batch"}
  - {"after":"write","at":"12s980ms","call":"cloud","do":"lose-request","skip":6,"times":2}
  - {"after":"write","at":"631ms","call":"commit","do":"lose-request","skip":6,"times":3}
  - {"after":"evict","at":"7s899ms","do":"crash","skip":1}
  - {"at":"2m39s46ms","do":"sicken-pod","for":"1m30s","workload":"web"}
  - {"at":"3m15s944ms","do":"sicken-pod","for":"2m30s","workload":"web"}
  - {"after":"commit","do":"degrade","for":"3m20s"}
  - {"at":"3m14s","do":"label","label":"governor.keikoproj.io/node-reaper-disabled","node":"a-1"}
  - {"at":"34s","do":"silence","for":"6m40s","node":"a-4"}
  - {"at":"1m13s","do":"declare-faulty","node":"a-2"}
  - {"at":"7s","call":"read-storage","do":"lose-request","times":1}
  - {"do":"resolve","for":"7m"}
