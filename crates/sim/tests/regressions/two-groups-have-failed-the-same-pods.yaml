version: 1
about: One group failed the pods once, and another keeps failing them.
seed: 9100783
start: "2027-10-31T00:58:34Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes-per-group":"100%"}
cloud: {"boot-time":"38s","can-replace":true,"cancels-safely":true,"delete-time":"2s","deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true,"reuses-names":true}
groups:
  - {"cpu":"2000m","max":3,"min":2,"name":"a","nodes":3}
  - {"age":"160h","max":8,"min":4,"name":"b","nodes":5,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":7}
timeline:
  - {"at":"11s293ms","do":"scale","to":1,"workload":"web"}
  - {"at":"1m52s834ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m8s574ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m32s957ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"3m58s711ms","do":"crash"}
  - {"after":"resize","at":"2m46s458ms","do":"crash","for":"12s"}
  - {"after":"update-node","at":"2m16s98ms","do":"stock-out","for":"2m30s","skip":10}
  - {"at":"2m53s422ms","do":"bind","workload":"keep"}
  - {"at":"12s744ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"do":"launch-sick","for":"1m40s","times":1}
  - {"at":"32s","do":"not-ready","for":"6m40s","node":"a-3"}
  - {"after":"evict","do":"flap","skip":1,"times":5}
  - {"do":"launch-sick","times":2}
  - {"at":"2m39s","do":"deadlock","for":"1m5s","node":"b-4"}
  - {"after":"fence","do":"partition","for":"30s","group":"b","skip":1}
  - {"do":"resolve","for":"7m"}
