version: 1
about: A kubelet copies the record of a reap onto the node of its group's standby.
seed: 20068353
start: "2027-04-03T14:57:15Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"1m","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["underused","unknown","flappy","condition"],"name":"1","nodes":"10%","windows":["mon tue wed thu fri sat sun 01:30-04:50 Australia/Lord_Howe","mon tue wed thu fri sat sun 01:59-04:50 Australia/Lord_Howe"]}
cloud: {"boot-time":"28s","builds":true,"delete-time":"2s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"1m30s","tidies":true,"volumes":[{"copies":2,"first-on":0,"in-use":true,"pinned":false},{"copies":2,"first-on":5,"in-use":true,"pinned":false},{"copies":3,"first-on":11,"in-use":true,"pinned":false}]}
groups:
  - {"age":"84h","cpu":"2000m","max":6,"min":4,"name":"a","nodes":5}
workloads:
  - {"cpu":"900m","name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"2m23s451ms","do":"scale","to":3,"workload":"batch"}
  - {"at":"8s305ms","call":"write-ledger","do":"delay","group":"a","times":2}
  - {"after":"commit","at":"825ms","call":"observe","do":"delay","times":2}
  - {"after":"fence","at":"2m53s609ms","do":"forge-record"}
  - {"after":"undo","at":"2m1s298ms","do":"hide-ids","for":"2m30s","group":"a","skip":1}
  - {"at":"1s929ms","before":"write-ledger","call":"cloud","do":"delay","group":"a","skip":7,"times":1}
  - {"at":"13s1ms","do":"hide-ids","for":"2m30s","group":"a"}
  - {"at":"20s933ms","before":"write","do":"hide-ids","for":"1m30s","skip":4}
  - {"at":"59s","do":"not-ready","for":"1m5s","node":"a-2"}
  - {"at":"2m22s","do":"declare-faulty","node":"a-3"}
  - {"at":"1m51s","do":"not-ready","node":"a-3"}
  - {"after":"list-pods","do":"degrade"}
  - {"at":"32s","do":"lose-ledger"}
  - {"at":"19s","call":"write-storage","do":"lose-request","times":1}
  - {"after":"read-storage","at":"34s","do":"crash","skip":4}
