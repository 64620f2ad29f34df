version: 1
about: A namesake joins, and short listings leave it out while the size seems to agree.
seed: 21941
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","reap-after":1,"reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":200,"reap-protected-timeout":"0s","reap-throttle":30,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"19s","cancels-safely":true,"delete-time":"1m30s","deletes-nodes":true,"reuses-names":true,"states":"hidden"}
groups:
  - {"max":6,"min":3,"name":"a","nodes":3}
  - {"age":"160h","max":7,"min":4,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"cpu":"1500m","max-unavailable":1,"name":"web","one-per-node":true,"replicas":0}
  - {"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"detach-time":"6m40s","kind":"StatefulSet","name":"db","replicas":2}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":7}
timeline:
  - {"at":"2m32s418ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m52s103ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m27s353ms","before":"resize","do":"crash"}
  - {"at":"3m2s294ms","do":"reregister"}
  - {"at":"1m20s110ms","do":"partial-reads","for":"45s"}
  - {"at":"1m18s901ms","do":"crash","for":"1m30s"}
  - {"after":"write","at":"17s423ms","do":"partial-reads","for":"2m30s","group":"a","skip":7}
  - {"at":"2m24s370ms","do":"reregister"}
  - {"at":"2m47s231ms","do":"partial-reads","for":"1m30s"}
  - {"after":"commit","at":"1s907ms","call":"commit","do":"swallow","group":"b","skip":1,"times":3}
  - {"at":"7s293ms","call":"read-group","do":"lose-request","group":"a"}
  - {"at":"12m","do":"scale","to":3,"workload":"probe"}
  - {"at":"14m30s","do":"scale","to":0,"workload":"probe"}
  - {"at":"2m58s","do":"reclaim","nodes":4}
  - {"after":"commit","do":"label","label":"node-role.kubernetes.io/control-plane","skip":1}
  - {"at":"2m59s","do":"declare-faulty","for":"6m40s","node":"a-2"}
  - {"do":"resolve","for":"7m"}
