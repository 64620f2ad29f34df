version: 1
about: A leader wakes from a stall, and has yet to learn that another leads.
seed: 2002279
start: "2027-04-03T14:57:21Z"
duration: "8m"
replicas: 2
scheduler: "default"
settings: {"asg-validation":false,"balance-similar-node-groups":true,"consolidate":true,"consolidate-min-saving":"0%","drain-timeout":90,"expander":"price","flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-flappy":true,"reap-force":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","unready","tainted","condition","unjoined","consolidated"],"groups":["a","b"],"name":"1","nodes":"0","windows":["mon tue wed thu fri sat sun 22:40-01:32 Australia/Lord_Howe"]}
  - {"name":"2","nodes":"1","windows":["mon tue wed thu fri sat sun 02:00-01:45 Australia/Lord_Howe"]}
cloud: {"boot-time":"37s","can-replace":true,"delete-time":"1m30s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
groups:
  - {"max":6,"min":4,"name":"a","nodes":5}
  - {"max":3,"min":1,"name":"b","nodes":2,"zone":"b"}
  - {"cpu":"1000m","max":6,"memory":"4096Mi","name":"small"}
  - {"cpu":"8000m","max":6,"memory":"32768Mi","name":"large"}
workloads:
  - {"cpu":"1500m","name":"web","replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m46s747ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m16s376ms","do":"scale","to":2,"workload":"web"}
  - {"at":"2m38s244ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m18s370ms","do":"crash"}
  - {"after":"prepare","at":"18s447ms","do":"stall","for":"2m30s","skip":1}
  - {"at":"1m22s700ms","before":"evict","do":"crash","skip":1}
  - {"at":"1m1s623ms","before":"delete-node","do":"crash"}
  - {"at":"22s391ms","do":"resize","group":"a","to":2}
  - {"after":"commit","at":"14s260ms","do":"resize","group":"b","skip":1,"to":4}
  - {"after":"update-node","at":"3m38s62ms","do":"resize","group":"a","skip":12,"to":3}
  - {"after":"list-pods","do":"flap","skip":1,"times":4}
  - {"after":"fence","do":"launch-sick","times":2}
  - {"at":"1m10s","do":"flap","node":"b-1","times":4}
  - {"after":"resize","do":"launch-sick","for":"1m15s","times":3}
  - {"at":"2m57s","do":"flap","node":"b-1","times":3}
  - {"at":"17s","do":"not-ready","node":"a-2"}
  - {"after":"resize","do":"cancel","for":"6m40s","skip":2}
  - {"after":"prepare","do":"pause","for":"2m30s","group":"a","skip":1}
  - {"at":"28s","do":"revert-taints","for":"12s"}
