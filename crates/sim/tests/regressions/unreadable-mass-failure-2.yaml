version: 1
about: A mass failure strikes a group that cannot be read.
seed: 13181
start: "2027-09-05T03:56:06Z"
duration: "8m"
replicas: 1
passes: "20s"
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-force":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"causes":["underused","flappy","old","unjoined"],"name":"1","nodes":"1","windows":["mon tue wed thu fri sat sun 23:59-00:00 America/Santiago"]}
cloud: {"boot-time":"52s","can-replace":true,"deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"84h","max":4,"name":"a","nodes":3}
  - {"cpu":"2000m","max":5,"name":"b","nodes":2,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","one-per-node":true,"replicas":4,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m44s603ms","do":"scale","to":5,"workload":"web"}
  - {"at":"2m17s324ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m12s760ms","do":"scale","to":1,"workload":"batch"}
  - {"at":"13s2ms","do":"scale","to":4,"workload":"web"}
  - {"at":"21s588ms","before":"write-ledger","do":"resize","group":"a","skip":12,"to":2}
  - {"at":"18s700ms","before":"write","do":"resize","group":"a","skip":1,"to":3}
  - {"after":"prepare","at":"1m55s106ms","do":"resize","group":"b","skip":1,"to":4}
  - {"at":"1s189ms","before":"write-ledger","do":"resize","group":"a","skip":9,"to":2}
  - {"at":"47s699ms","call":"read-group","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"30s","do":"partition","for":"1m15s","zone":"b"}
  - {"at":"1m33s","do":"preempt","node":"b-2"}
  - {"at":"1m6s","do":"partition","for":"1m40s","zone":"a"}
  - {"after":"list-pods","do":"flap","times":4}
  - {"at":"15s","do":"degrade","for":"6m40s","node":"b-2"}
  - {"after":"commit","do":"silence","for":"6m40s","skip":1}
