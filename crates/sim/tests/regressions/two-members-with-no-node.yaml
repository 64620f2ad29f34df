version: 1
about: A launch could be bound to a new machine, or to an old one whose Node has been deleted.
seed: 24441753
start: "2027-03-14T06:57:33Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-flappy":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","unready","tainted"],"name":"1","nodes":"100%","windows":["sat sun 02:30-02:00 America/New_York","sat sun 03:00-02:00 America/New_York"]}
  - {"name":"2","nodes-per-group":"1"}
cloud: {"boot-time":"39s","can-replace":true,"deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","reuses-names":true}
groups:
  - {"age":"160h","max":6,"name":"a","nodes":3}
workloads:
  - {"cpu":"1500m","name":"web","one-per-node":true,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":2}
timeline:
  - {"at":"2m28s14ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"56s282ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m58s262ms","do":"protect"}
  - {"after":"any","at":"3m27s494ms","do":"reregister","skip":8}
  - {"at":"3s853ms","before":"commit","do":"reregister"}
  - {"at":"3m56s617ms","do":"protect"}
  - {"at":"3m17s409ms","before":"commit","do":"protect"}
  - {"after":"delete-node","at":"3m57s234ms","do":"protect"}
  - {"after":"resize","at":"8s451ms","do":"protect"}
  - {"after":"commit","do":"deadlock","for":"1m5s"}
  - {"after":"evict","do":"partition","for":"1m40s","group":"a","skip":1}
  - {"at":"3m","do":"deadlock","for":"3m20s","node":"a-1"}
  - {"do":"launch-sick","for":"3m20s","times":3}
  - {"at":"41s","do":"deadlock","for":"6m40s","node":"a-3"}
  - {"after":"resize","do":"launch-duds","times":2}
  - {"do":"resolve","for":"7m"}
  - {"at":"34s","call":"commit","do":"refuse","for":"1m30s"}
