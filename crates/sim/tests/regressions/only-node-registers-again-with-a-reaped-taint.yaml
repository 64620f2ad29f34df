version: 1
about: A taint that marks a node as faulty does not become part of its group's template.
seed: 5022969
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"49s","can-replace":true,"delete-time":"2s","lists-all":true,"reads-existence":true,"repeats-cut-again":true}
storage: {"denies-deletes":true,"rebuild-time":"3s","volumes":[{"copies":3,"first-on":0,"in-use":true,"pinned":false}]}
groups:
  - {"age":"84h","max":4,"name":"a","nodes":1}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":0,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
timeline:
  - {"at":"1m16s672ms","do":"scale","to":2,"workload":"batch"}
  - {"after":"commit","at":"1s583ms","call":"prepare","do":"lose-reply","skip":1,"times":1}
  - {"at":"3m1s134ms","do":"reregister"}
  - {"at":"15s332ms","do":"rival-taint"}
  - {"after":"evict","do":"reclaim","skip":1,"zone":"a"}
  - {"at":"1m6s","do":"declare-faulty","node":"a-1"}
  - {"after":"write-storage","at":"25s","do":"lose-ledger"}
  - {"at":"32s","do":"crash"}
