version: 1
about: A replacement that is called off leaves its new machine to one that deleted first
seed: 7005342
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"force-delete-unregistered-nodes":true,"initial-node-group-backoff-duration":"30s","max-drain-parallelism":2,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-ghost":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","soft-reap":false,"unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"11s","deletes-nodes":true,"states":"shown"}
groups:
  - {"max":6,"name":"a","nodes":3}
workloads:
  - {"name":"web","replicas":0,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"detach-time":"5s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":2}
timeline:
  - {"at":"3m25s724ms","do":"scale","to":8,"workload":"web"}
  - {"at":"1m8s221ms","do":"scale","to":9,"workload":"web"}
  - {"at":"2m35s4ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m11s161ms","do":"scale","to":4,"workload":"batch"}
  - {"after":"write","at":"7s776ms","do":"break-watch","for":"45s","skip":4,"watch":"nodes"}
  - {"at":"1m36s797ms","by":"15s","do":"lag-watch","for":"45s","watch":"budgets"}
  - {"at":"1m58s424ms","before":"update-node","do":"crash","skip":7}
  - {"at":"3m29s447ms","do":"crash"}
  - {"at":"3m51s647ms","before":"undo","do":"break-watch","for":"2m30s","watch":"attachments"}
  - {"after":"write","at":"3m43s872ms","by":"27s","do":"lag-watch","for":"1m30s","skip":9,"watch":"attachments"}
  - {"at":"1m38s222ms","by":"27s","do":"lag-watch","for":"25s","watch":"pods"}
  - {"at":"38s296ms","do":"break-watch","for":"1m30s"}
  - {"after":"list-pods","do":"declare-faulty","for":"1m15s"}
  - {"at":"2m47s","do":"degrade","for":"1m40s","node":"a-2"}
  - {"after":"list-pods","do":"declare-faulty","for":"30s","skip":1}
  - {"at":"1m47s","do":"not-ready","node":"a-1"}
  - {"do":"resolve","for":"7m"}
