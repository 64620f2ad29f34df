version: 1
about: A machine that never joined has a namesake, and another is detached.
seed: 51315
start: "2027-04-03T14:58:00Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"causes":["unready","old","unjoined","consolidated"],"name":"1","nodes-per-group":"2"}
cloud: {"boot-time":"39s","delete-time":"2s","deletes-nodes":true,"reads-existence":true,"reuses-names":true}
storage: {"closed-by-hand":0,"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":2,"first-on":7,"in-use":false,"pinned":false},{"copies":1,"first-on":6,"in-use":true,"pinned":false},{"copies":3,"first-on":11,"in-use":false,"pinned":false},{"copies":2,"first-on":3,"in-use":true,"pinned":false}]}
groups:
  - {"max":4,"min":3,"name":"a","nodes":3}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","one-per-node":true,"replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"3m1s922ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"2m19s27ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"1m13s731ms","do":"scale","to":2,"workload":"web"}
  - {"at":"1m19s19ms","do":"scale","to":5,"workload":"batch"}
  - {"at":"3m11s115ms","do":"detach"}
  - {"after":"list-pods","at":"17s806ms","do":"detach","skip":1}
  - {"after":"undo","at":"460ms","do":"detach","skip":1}
  - {"at":"1m6s657ms","do":"detach"}
  - {"at":"32s103ms","before":"write-ledger","do":"detach","skip":5}
  - {"after":"prepare","at":"331ms","do":"detach","skip":1}
  - {"at":"2m49s568ms","do":"detach"}
  - {"at":"1m48s","do":"label","label":"node-role.kubernetes.io/control-plane","node":"a-1"}
  - {"at":"1m21s","do":"degrade","node":"a-3"}
  - {"after":"resize","do":"deadlock","for":"1m40s","skip":1}
  - {"do":"launch-duds","for":"30s","times":1}
  - {"at":"2m59s","do":"silence","node":"a-3"}
  - {"after":"write-storage","at":"10s","do":"preempt","skip":1}
  - {"at":"2s","call":"read-storage","do":"delay","times":3}
