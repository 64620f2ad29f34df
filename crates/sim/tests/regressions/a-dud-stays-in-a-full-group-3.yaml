version: 1
about: A machine that never joined cannot be removed, and its group has nodes to reap.
seed: 6029605
start: "2027-10-31T00:56:52Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-drain-parallelism":2,"max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-throttle":150,"reap-unjoined-threshold-minutes":2,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"causes":["unready","flappy","tainted","unjoined","consolidated"],"groups":["a"],"name":"1","nodes":"0"}
cloud: {"boot-time":"38s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"age":"84h","cpu":"2000m","max":6,"min":3,"name":"a","nodes":3}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
timeline:
  - {"at":"2m25s274ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m31s567ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m37s206ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"44s801ms","do":"scale","to":1,"workload":"web"}
  - {"at":"1m39s524ms","do":"strip-marks"}
  - {"at":"1m40s193ms","do":"partial-reads","for":"25s"}
  - {"after":"evict","do":"deadlock"}
  - {"do":"launch-duds","for":"1m40s","times":3}
  - {"at":"3m14s","do":"deadlock","node":"a-3"}
  - {"do":"launch-sick","for":"1m5s","times":2}
  - {"at":"19s","do":"silence","for":"1m5s","node":"other-1"}
  - {"at":"1m39s","call":"commit","do":"refuse","for":"10m","group":"a"}
