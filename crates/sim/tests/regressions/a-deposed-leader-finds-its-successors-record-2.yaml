version: 1
about: A leader that has been deposed, and does not know it yet, sees the record of its successor's reap.
seed: 11019542
start: "2027-10-31T00:57:13Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","unknown","flappy","tainted","unjoined","consolidated"],"name":"1","nodes":"10%","windows":["mon tue wed thu fri sat sun 02:00-02:59 Europe/Berlin","mon tue wed thu fri sat sun 23:40-02:02 Europe/Berlin"]}
cloud: {"boot-time":"22s","delete-time":"1m30s","deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"max":8,"min":5,"name":"a","nodes":5}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","replicas":3,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":4}
timeline:
  - {"at":"2m34s630ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m52s528ms","do":"scale","to":6,"workload":"web"}
  - {"at":"3m28s218ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"44s985ms","do":"scale","to":0,"workload":"web"}
  - {"after":"write","at":"18s633ms","do":"strip-marks","skip":6}
  - {"at":"1m28s317ms","do":"second-leader","for":"45s"}
  - {"at":"2m56s645ms","call":"resize","do":"swallow","for":"3s"}
  - {"at":"3m38s707ms","before":"fence","do":"second-leader","for":"12s"}
  - {"at":"2m58s","do":"flap","node":"a-5","times":2}
  - {"at":"45s","do":"flap","node":"a-1","times":4}
  - {"do":"launch-duds","times":1}
  - {"at":"2m53s","do":"partition","for":"1m40s","nodes":3}
  - {"do":"resolve","for":"7m"}
