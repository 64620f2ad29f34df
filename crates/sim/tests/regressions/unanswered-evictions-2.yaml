version: 1
about: A drain is undone while its evictions are unanswered.
seed: 10924
start: "2027-04-03T14:57:26Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"groups":["a"],"name":"1","nodes":"10%","windows":["sat 01:30-01:59 Australia/Lord_Howe","sat sun 01:59-22:40 Australia/Lord_Howe"]}
  - {"causes":["unknown","flappy","tainted","condition","unjoined","consolidated"],"name":"2","nodes-per-group":"2"}
cloud: {"boot-time":"36s","can-replace":true,"delete-time":"2s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","cpu":"2000m","max":7,"min":3,"name":"a","nodes":4}
  - {"age":"84h","max":3,"min":2,"name":"b","nodes":3}
  - {"age":"160h","max":7,"name":"c","nodes":4,"zone":"c"}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","replicas":6}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":10}
timeline:
  - {"at":"3m45s17ms","do":"scale","to":8,"workload":"web"}
  - {"at":"2m177ms","do":"garble-pod","for":"1m30s"}
  - {"at":"1m59s853ms","do":"garble-pod","for":"3s"}
  - {"at":"20s766ms","before":"evict","do":"garble-pod","for":"12s","skip":1}
  - {"at":"24s","do":"not-ready","for":"1m5s","node":"a-2"}
  - {"at":"2m6s","do":"degrade","for":"1m40s","node":"a-4"}
