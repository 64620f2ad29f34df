version: 1
about: A reap begins while a scale-down in its group is about to use up a standby.
seed: 6004099
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"11s","cancels-safely":true,"delete-time":"2s","lists-all":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
groups:
  - {"cpu":"2000m","max":9,"min":6,"name":"a","nodes":6}
  - {"age":"160h","max":5,"min":3,"name":"b","nodes":4,"zone":"b"}
  - {"max":8,"min":4,"name":"c","nodes":5}
  - {"managed":false,"name":"other","nodes":1}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":3}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
timeline:
  - {"at":"3m6s982ms","do":"scale","to":0,"workload":"web"}
  - {"at":"1m53s891ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"2m6s625ms","do":"scale","to":0,"workload":"web"}
  - {"at":"2m5s840ms","do":"launch-duds","for":"1m30s","group":"other"}
  - {"at":"10s136ms","before":"resize","call":"finish","do":"lose-reply","group":"b","times":2}
  - {"at":"2m18s539ms","before":"write","do":"launch-duds","for":"2m30s","group":"a","skip":4}
  - {"at":"21s522ms","before":"evict","do":"garble-pod","for":"25s","skip":1}
  - {"at":"912ms","before":"evict","call":"any","do":"lose-reply","skip":1,"times":2}
  - {"at":"33s105ms","do":"launch-duds","for":"1m30s","group":"b"}
  - {"after":"evict","do":"silence","for":"30s","skip":1}
  - {"after":"resize","do":"deadlock"}
  - {"at":"7s","do":"not-ready","for":"1m40s","node":"c-4"}
  - {"after":"list-pods","do":"not-ready","skip":1}
  - {"after":"commit","do":"silence","for":"1m40s","skip":1}
  - {"at":"4s","do":"declare-faulty","for":"1m15s","node":"b-1"}
  - {"do":"resolve","for":"7m"}
