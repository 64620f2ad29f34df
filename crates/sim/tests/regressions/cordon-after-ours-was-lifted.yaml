version: 1
about: A webhook keeps our taints, and a person cordons the node once our cordon is off
seed: 9028804
start: "2027-09-05T03:57:47Z"
duration: "8m"
replicas: 1
scheduler: "emptiest"
settings: {"daemonset-eviction-for-empty-nodes":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"1m","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
budgets:
  - {"groups":["a","b"],"name":"1","nodes-per-group":"1"}
  - {"groups":["a","b"],"name":"2","nodes":"100%","windows":["sat sun 00:30-01:00 America/Santiago","mon tue wed thu fri sat sun 00:30-01:02 America/Santiago"]}
cloud: {"boot-time":"55s","builds":true,"cancels-safely":true,"delete-time":"2s","deletes-nodes":true,"repeats-cut-again":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"age":"160h","cpu":"2000m","max":9,"min":6,"name":"a","nodes":6,"reserved-memory":"1024Mi"}
  - {"age":"160h","cpu":"2000m","min":6,"name":"b","nodes":7,"reserved-memory":"1024Mi","zone":"b"}
  - {"age":"84h","cpu":"2000m","max":9,"name":"c","nodes":6,"reserved-memory":"1024Mi","zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":5}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":18}
  - {"cpu":"1500m","name":"local","replicas":0,"selector":{"topology.example.com/node":"1"}}
  - {"cpu":"100m","name":"tolerant","replicas":2,"tolerates":["ToBeDeletedByClusterAutoscaler","status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating","node.kubernetes.io/unschedulable"]}
timeline:
  - {"at":"3m6s164ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m49s26ms","do":"scale","to":6,"workload":"web"}
  - {"at":"12s310ms","before":"commit","do":"stale-mark","skip":1}
  - {"at":"1m52s495ms","do":"cordon"}
  - {"at":"3m44s816ms","do":"stale-mark"}
  - {"at":"2m10s555ms","do":"cordon"}
  - {"at":"2m49s622ms","before":"write","do":"cordon","skip":11}
  - {"at":"1m45s741ms","do":"stale-mark"}
  - {"at":"43s593ms","do":"stock-out","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"2m22s","do":"silence","for":"30s","node":"a-5"}
  - {"after":"resize","do":"degrade"}
  - {"after":"commit","do":"launch-sick","skip":1,"times":3}
  - {"at":"1m50s","do":"partition","for":"1m40s","group":"b"}
  - {"at":"1m26s","do":"label","label":"node-role.kubernetes.io/control-plane","node":"b-3"}
  - {"do":"resolve","for":"7m"}
  - {"do":"label-each","label":"topology.example.com/node"}
  - {"at":"1m53s","do":"scale","to":3,"workload":"local"}
  - {"at":"11m7s","do":"scale","to":0,"workload":"local"}
  - {"at":"28s","do":"revert-taints","for":"10m"}
