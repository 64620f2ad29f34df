version: 1
about: A ghost that still looks Ready hides the place of a standby.
seed: 5403
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"reap-after":1,"reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":60,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined-threshold-minutes":2,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-enabled":false,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"27s","repeats-cut-again":true,"states":"hidden"}
groups:
  - {"age":"160h","max":9,"name":"a","nodes":6}
  - {"max":4,"min":3,"name":"b","nodes":3,"zone":"b"}
  - {"age":"84h","cpu":"2000m","max":4,"min":3,"name":"c","nodes":4,"zone":"c"}
workloads:
  - {"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"max-unavailable":1,"name":"web","replicas":4}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":12}
timeline:
  - {"at":"3m30s280ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m22s587ms","do":"scale","to":0,"workload":"web"}
  - {"at":"16s166ms","before":"update-node","do":"garble-pod","for":"1m30s","skip":10}
  - {"at":"2m52s717ms","before":"update-node","do":"garble-pod","for":"45s","skip":2}
  - {"at":"1m30s601ms","before":"prepare","do":"garble-pod","for":"45s","skip":1}
  - {"at":"3s640ms","do":"garble-pod","for":"25s"}
  - {"at":"21s185ms","before":"write","do":"garble-pod","for":"45s","skip":9}
  - {"at":"2m20s","do":"preempt","node":"b-1"}
  - {"at":"2m11s","do":"silence","for":"3m20s","node":"b-3"}
  - {"after":"list-pods","do":"launch-sick","for":"30s","times":2}
  - {"do":"launch-sick","times":1}
  - {"at":"16s","do":"revert-taints","for":"12s"}
