version: 1
about: The nodes of a group that cannot be read die, and other groups must grow.
seed: 119751
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"54s","can-replace":true,"cancels-safely":true,"delete-time":"1m30s","deletes-late":true,"lists-all":true,"reads-existence":true,"repeats-cut-again":true}
groups:
  - {"age":"160h","max":8,"min":5,"name":"a","nodes":5}
  - {"age":"84h","max":3,"min":2,"name":"b","nodes":3,"zone":"b"}
  - {"max":8,"name":"c","nodes":5,"zone":"c"}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"1500m","name":"web","replicas":4,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"2m55s194ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"3m45s794ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"23s756ms","do":"break-watch","for":"12s","watch":"nodes"}
  - {"at":"3m52s594ms","before":"any","do":"break-watch","for":"25s","skip":8,"watch":"nodes"}
  - {"at":"42s155ms","call":"commit","do":"delay","for":"45s"}
  - {"at":"21s747ms","call":"write","do":"delay","times":1}
  - {"at":"31s163ms","call":"read-group","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"2m40s","do":"not-ready","for":"1m5s","node":"a-3"}
  - {"at":"1m44s","do":"reclaim","zone":"a"}
  - {"at":"2m2s","do":"not-ready","node":"c-3"}
  - {"after":"resize","do":"partition","for":"6m40s","nodes":4}
  - {"at":"1m45s","do":"not-ready","node":"other-1"}
