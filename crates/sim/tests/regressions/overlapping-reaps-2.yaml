version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 2781
start: "2027-04-04T02:59:31Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"causes":["underused","old","tainted","unjoined","consolidated"],"name":"1","nodes":"0"}
cloud: {"boot-time":"17s","cancels-safely":true,"lists-all":true,"lists-serials":true,"reads-existence":true,"repeats-cut-again":true,"reuses-names":true}
groups:
  - {"cpu":"2000m","max":4,"min":1,"name":"a","nodes":4}
  - {"max":8,"min":7,"name":"b","nodes":7}
workloads:
  - {"cpu":"900m","name":"web","replicas":0}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"1m40s138ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m20s563ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"1m22s407ms","by":"16s","do":"lag-watch","for":"2m30s"}
  - {"at":"16s95ms","before":"delete-node","do":"taint"}
  - {"at":"15s211ms","before":"resize","do":"crash","skip":1}
  - {"at":"2m3s","do":"flap","node":"a-3","times":2}
  - {"at":"2m29s","do":"flap","node":"b-3","times":3}
  - {"at":"2m30s","do":"declare-faulty","for":"30s","node":"b-7"}
  - {"do":"launch-duds","times":2}
  - {"after":"evict","do":"reclaim","zone":"a"}
