version: 1
about: A standby is reaped, and an old machine has registered again meanwhile.
seed: 47456
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"asg-validation":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn-rebuild-timeout":"10m","max-kill-nodes":5,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-throttle":0,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"35s","builds":true,"cancels-safely":true,"delete-time":"10s","deletes-nodes":true,"may-confuse-names":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
storage: {"rebuild-time":"3s","volumes":[{"copies":1,"first-on":9,"in-use":false,"pinned":false},{"copies":1,"first-on":0,"in-use":true,"pinned":false},{"copies":1,"first-on":6,"in-use":false,"pinned":false},{"copies":2,"first-on":6,"in-use":false,"pinned":false}]}
groups:
  - {"cpu":"2000m","min":7,"name":"a","nodes":7,"reserved-memory":"1024Mi"}
  - {"age":"160h","cpu":"2000m","max":4,"min":2,"name":"b","nodes":3,"reserved-memory":"1024Mi","zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"900m","name":"web","one-per-node":true,"replicas":6,"spread":["zone"],"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":9}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
timeline:
  - {"at":"6s404ms","do":"scale","to":6,"workload":"web"}
  - {"at":"21s140ms","before":"update-node","do":"crash","skip":7}
  - {"after":"write","at":"2m16s909ms","do":"crash","for":"2m30s","skip":2}
  - {"after":"commit","at":"9s80ms","do":"pause-controller","for":"1m30s"}
  - {"at":"1m39s651ms","do":"reregister"}
  - {"after":"commit","at":"3m55s968ms","do":"crash","skip":1}
  - {"after":"delete-node","at":"7s269ms","do":"not-ready","for":"3s"}
  - {"at":"51s790ms","do":"crash"}
  - {"at":"44s790ms","before":"delete-node","do":"not-ready","for":"3s","skip":1}
  - {"at":"3m5s163ms","do":"pause-controller","for":"12s"}
  - {"at":"7s600ms","call":"update-node","do":"busy","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"do":"launch-sick","times":1}
  - {"after":"evict","do":"preempt","skip":1}
  - {"at":"30s","do":"not-ready","for":"6m40s"}
  - {"do":"resolve","for":"7m"}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"1m41s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m25s","do":"scale","to":0,"workload":"local"}
