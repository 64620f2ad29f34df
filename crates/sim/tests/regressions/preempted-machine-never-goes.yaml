version: 1
about: A preempted machine never goes, and other pods take the room that was bought for its own.
seed: 24945386
start: "2027-04-03T14:57:28Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","unknown","flappy","tainted","unjoined"],"groups":["a","b"],"name":"1","nodes":"1"}
cloud: {"boot-time":"17s","cancels-safely":true,"delete-time":"10s","lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"age":"160h","cpu":"2000m","max":7,"min":1,"name":"a","nodes":4}
  - {"cpu":"2000m","max":3,"min":1,"name":"b","nodes":2}
  - {"max":5,"min":4,"name":"c","nodes":4,"zone":"c"}
  - {"cpu":"8000m","max":8,"name":"g1"}
  - {"min":1,"name":"g2","nodes":4}
  - {"cpu":"8000m","max":3,"name":"g3"}
  - {"max":6,"min":1,"name":"g4","nodes":1}
  - {"max":11,"name":"g5","nodes":4}
  - {"cpu":"2000m","max":1,"name":"g6"}
  - {"max":7,"min":1,"name":"g7","nodes":1}
  - {"cpu":"2000m","max":7,"name":"g8"}
  - {"cpu":"2000m","max":8,"name":"g9","nodes":2}
  - {"max":5,"name":"g10"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","max-unavailable":1,"name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":10}
timeline:
  - {"at":"2m49s171ms","do":"scale","to":6,"workload":"web"}
  - {"at":"3m50s14ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"2m50s468ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"23s531ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"2m19s475ms","call":"write","do":"lose-reply","for":"45s"}
  - {"after":"commit","at":"2m4s751ms","do":"second-leader","for":"12s"}
  - {"at":"2m24s661ms","before":"commit","do":"sicken-pod","for":"25s","skip":1,"workload":"web"}
  - {"after":"fence","at":"2m19s279ms","do":"second-leader","for":"2m30s","skip":1}
  - {"after":"write","at":"8s539ms","do":"second-leader","for":"2m30s","skip":7}
  - {"at":"38s401ms","do":"hold-deletes","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"3m5s","do":"deadlock","node":"c-4"}
  - {"at":"9s","do":"reclaim","zone":"c"}
  - {"at":"2m10s","do":"preempt","node":"a-3"}
  - {"at":"1m27s","do":"reclaim","group":"c"}
  - {"do":"launch-sick","for":"1m15s","times":2}
  - {"at":"3m7s","do":"label","label":"node-role.kubernetes.io/control-plane","node":"b-1"}
  - {"at":"3m30s","do":"scale","to":25,"workload":"web"}
  - {"at":"55s","do":"scale","to":0,"workload":"web"}
