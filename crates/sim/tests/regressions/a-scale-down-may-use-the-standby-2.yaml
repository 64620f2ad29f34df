version: 1
about: A reap begins while a scale-down in its group is about to use up a standby.
seed: 11007906
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"31s","delete-time":"10s","reuses-names":true,"states":"shown"}
groups:
  - {"age":"160h","max":6,"min":2,"name":"a","nodes":3}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","one-per-node":true,"replicas":5,"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"other"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":4}
timeline:
  - {"at":"1m39s458ms","do":"scale","to":2,"workload":"batch"}
  - {"at":"2m6s233ms","do":"scale","to":6,"workload":"web"}
  - {"at":"37s355ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m48s263ms","do":"scale","to":2,"workload":"web"}
  - {"after":"fence","at":"3m7s999ms","do":"launch-duds","for":"25s"}
  - {"at":"24s318ms","by":"9s","do":"lag-watch","for":"2m30s","watch":"pods"}
  - {"at":"19s960ms","before":"delete-node","do":"terminate"}
  - {"after":"update-node","at":"2m51s408ms","by":"31s","do":"lag-watch","for":"25s","skip":10,"watch":"attachments"}
  - {"at":"3m14s556ms","do":"launch-duds","for":"1m30s"}
  - {"after":"commit","at":"7s602ms","do":"terminate"}
  - {"at":"1m37s826ms","do":"stall","for":"2m30s"}
  - {"at":"1m53s978ms","by":"28s","do":"lag-watch","for":"3s"}
  - {"at":"1m46s","do":"preempt","node":"other-1"}
  - {"after":"evict","do":"launch-duds","times":1}
  - {"after":"list-pods","do":"not-ready","for":"6m40s","skip":1}
  - {"at":"2m38s","do":"declare-faulty","for":"1m5s","node":"a-2"}
