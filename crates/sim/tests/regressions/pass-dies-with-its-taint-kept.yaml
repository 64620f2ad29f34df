version: 1
about: A webhook keeps the taint that a pass lifts, and the pass ends before it can write its record again.
seed: 24597793
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
passes: "2m"
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-throttle":30,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s","write-status-configmap":false}
cloud: {"boot-time":"14s","can-replace":true,"delete-time":"2s","lists-all":true,"reads-existence":true}
groups:
  - {"age":"160h","max":6,"min":1,"name":"a","nodes":5}
workloads:
  - {"cpu":"1500m","max-unavailable":1,"name":"web","stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":3,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
timeline:
  - {"at":"1m34s710ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"22s193ms","before":"any","do":"crash","skip":12}
  - {"at":"4s879ms","before":"update-node","by":"2m","do":"clock-behind","skip":9}
  - {"at":"20s300ms","before":"list-pods","do":"crash"}
  - {"at":"3m6s50ms","before":"list-pods","by":"30s","do":"clock-behind"}
  - {"after":"write","at":"21s98ms","do":"crash","skip":8}
  - {"at":"2m29s423ms","by":"30s","do":"clock-behind"}
  - {"at":"59s549ms","do":"crash"}
  - {"after":"write","at":"1m21s975ms","by":"30s","do":"clock-behind","skip":1}
  - {"at":"1m14s","do":"reclaim","zone":"a"}
  - {"at":"7s","do":"not-ready","for":"6m40s","node":"a-4"}
  - {"at":"1m41s","do":"not-ready","for":"30s","node":"a-4"}
  - {"do":"launch-sick","times":3}
  - {"at":"1m22s","do":"label","label":"governor.keikoproj.io/reap-old-disabled","node":"a-5"}
  - {"after":"evict","do":"not-ready","for":"3m20s"}
  - {"at":"20s","do":"revert-taints","for":"1m30s","group":"a"}
