version: 1
about: A reap orders its launch on a stale size, and the fresh one is below the group's minimum.
seed: 24147045
start: "2027-04-03T14:59:20Z"
duration: "8m"
replicas: 1
passes: "2m"
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":30,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
budgets:
  - {"causes":["empty","unknown","tainted","condition","consolidated"],"groups":["a"],"name":"1","nodes":"100%","windows":["sat sun 01:59-01:45 Australia/Lord_Howe"]}
cloud: {"boot-time":"10s","can-replace":true,"delete-time":"2s","deletes-nodes":true,"lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","cpu":"2000m","max":4,"min":2,"name":"a","nodes":3}
workloads:
  - {"max-unavailable":1,"name":"web","stop-time":"1s"}
  - {"cpu":"1500m","name":"batch","replicas":2,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"cpu":"100m","name":"tolerant","tolerates":["ToBeDeletedByClusterAutoscaler","status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating","node.kubernetes.io/unschedulable"]}
timeline:
  - {"at":"3m42s705ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m4s808ms","do":"scale","to":1,"workload":"web"}
  - {"after":"write","at":"3m35s825ms","do":"protect","skip":7}
  - {"after":"resize","at":"1m59s431ms","do":"fail-launches","for":"2m30s"}
  - {"at":"3m7s433ms","do":"rival-taint"}
  - {"after":"update-node","at":"13s544ms","do":"resize","group":"a","skip":2,"to":1}
  - {"at":"1m46s527ms","do":"resize","group":"a","to":2}
  - {"at":"16s187ms","before":"any","do":"protect","skip":9}
  - {"at":"5s683ms","do":"resize","group":"a","to":1}
  - {"after":"update-node","at":"3m59s445ms","do":"resize","group":"a","to":2}
  - {"at":"2m35s","do":"label","label":"node-role.kubernetes.io/control-plane","node":"a-3"}
  - {"at":"1m14s","do":"declare-faulty","node":"a-1"}
  - {"at":"2m25s","do":"label","label":"governor.keikoproj.io/reap-flappy-disabled","node":"a-2"}
  - {"after":"commit","do":"flap","skip":1,"times":5}
  - {"at":"5s","do":"revert-taints","for":"10m","group":"a"}
