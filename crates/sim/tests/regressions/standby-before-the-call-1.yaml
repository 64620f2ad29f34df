version: 1
about: A launch that is not sent yet gives way to a standby that has just come free
seed: 7005855
start: "2027-10-31T00:56:57Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"name":"1","nodes":"10%","windows":["sat 02:30-02:02 Europe/Berlin"]}
  - {"name":"2","nodes-per-group":"100%"}
cloud: {"boot-time":"22s","delete-time":"2s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
storage: {"closed-by-hand":1,"rebuild-time":"3s","volumes":[{"copies":1,"first-on":2,"in-use":true,"pinned":false}]}
groups:
  - {"age":"160h","cpu":"2000m","max":3,"min":3,"name":"a","nodes":3}
  - {"age":"160h","max":8,"name":"b","nodes":5,"zone":"b"}
  - {"max":6,"name":"c","nodes":3,"zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","one-per-node":true,"replicas":5,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"30s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":10}
timeline:
  - {"at":"58s49ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m28s943ms","do":"scale","to":0,"workload":"web"}
  - {"at":"3m22s249ms","before":"write","do":"crash","for":"25s","skip":5}
  - {"after":"list-pods","do":"not-ready","for":"1m5s"}
  - {"at":"2m55s","do":"declare-faulty","for":"30s","node":"b-1"}
  - {"at":"1m36s","do":"deadlock","for":"1m40s","node":"b-5"}
  - {"at":"1m16s","do":"declare-faulty","for":"1m40s","node":"b-3"}
  - {"after":"fence","do":"launch-duds","for":"3m20s","times":3}
  - {"at":"4s","do":"declare-faulty","node":"b-3"}
  - {"at":"2m54s","do":"pause","for":"45s","group":"a"}
  - {"after":"list-pods","do":"pause","for":"3s","skip":1}
  - {"at":"2m36s","do":"replace","for":"12s","node":"c-2"}
  - {"after":"write-storage","at":"5s","do":"preempt","skip":1}
