version: 1
about: Reaps of one group overlap, lose their Node, get a machine that never joins, or fail in pass after pass.
seed: 5357
start: "2027-03-14T06:57:50Z"
duration: "8m"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"1m","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":150,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"causes":["empty","underused","unready","flappy","old","condition"],"groups":["a","b"],"name":"1","nodes":"10%"}
cloud: {"boot-time":"52s","can-replace":true,"delete-time":"2s","deletes-nodes":true,"lists-serials":true,"removal":"mark-then-decrement","repeats-cut-again":true}
storage: {"closed-by-hand":2,"denies-deletes":true,"rebuild-time":"3s","tidies":true,"volumes":[{"copies":2,"first-on":7,"in-use":false,"pinned":false},{"copies":2,"first-on":10,"in-use":false,"pinned":false},{"copies":1,"first-on":8,"in-use":false,"pinned":false}]}
groups:
  - {"age":"84h","max":7,"name":"a","nodes":4}
  - {"age":"160h","max":3,"min":1,"name":"b","nodes":2}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","name":"web","replicas":2,"spread":["zone"],"stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":6}
timeline:
  - {"at":"1m56s835ms","do":"scale","to":1,"workload":"web"}
  - {"at":"3m56s719ms","do":"scale","to":4,"workload":"batch"}
  - {"at":"37s310ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1s353ms","before":"resize","call":"read-group","do":"refuse","times":1}
  - {"after":"list-pods","at":"10s8ms","call":"prepare","do":"lose-reply","group":"a","skip":1,"times":2}
  - {"at":"20s50ms","before":"delete-node","do":"strip-marks","skip":1}
  - {"at":"9s243ms","call":"commit","do":"refuse","times":3}
  - {"at":"1s745ms","before":"commit","call":"undo","do":"refuse","skip":1,"times":1}
  - {"do":"launch-duds","times":2}
  - {"at":"1m22s","do":"flap","node":"b-1","times":1}
  - {"at":"2m6s","do":"declare-faulty","node":"a-2"}
