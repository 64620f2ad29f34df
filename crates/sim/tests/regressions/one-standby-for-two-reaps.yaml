version: 1
about: Growth follows a dead node's delete while the group has a standby, and then another node dies.
seed: 24012614
start: "2027-10-31T00:57:56Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","unknown","tainted","condition","consolidated"],"name":"1","nodes-per-group":"100%","windows":["sat 23:40-03:00 Europe/Berlin"]}
cloud: {"boot-time":"50s","delete-time":"1m30s","repeats-cut-again":true,"reuses-names":true,"states":"shown"}
groups:
  - {"max":5,"min":4,"name":"a","nodes":4}
workloads:
  - {"max-unavailable":1,"name":"web","replicas":3,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":4}
timeline:
  - {"at":"3m37s470ms","do":"scale","to":0,"workload":"web"}
  - {"at":"14s850ms","before":"write","do":"not-ready","for":"3s","skip":12}
  - {"at":"2m48s636ms","do":"cordon"}
  - {"at":"3m439ms","do":"stall","for":"3s"}
  - {"at":"5s","do":"deadlock","node":"a-1"}
  - {"do":"launch-sick","for":"1m5s","times":3}
  - {"at":"2m39s","do":"not-ready","node":"a-3"}
  - {"at":"1s","do":"declare-faulty","node":"a-4"}
  - {"at":"1m16s","do":"revert-taints","for":"10m"}
