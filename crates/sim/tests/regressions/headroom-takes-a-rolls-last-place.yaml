version: 1
about: Headroom that does not count on drifted nodes takes the last place in the group from their roll.
seed: 11251
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 2
scheduler: "emptiest"
settings: {"cordon-node-before-terminating":false,"daemonset-eviction-for-empty-nodes":true,"initial-node-group-backoff-duration":"30s","max-bulk-soft-taint-count":0,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":1,"provisioning-request-initial-backoff-time":"20s","provisioning-request-max-backoff-time":"4m","reap-drifted":true,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"22s","can-replace":true,"cancels-safely":true,"delete-time":"10s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"reads-existence":true}
groups:
  - {"max":4,"name":"a","nodes":1}
workloads:
  - {"can-finish":false,"cpu":"100m","kind":"DaemonSet","name":"agent"}
  - {"can-finish":false,"max-unavailable":1,"name":"web","stop-time":"1s"}
  - {"can-finish":false,"cpu":"1500m","name":"batch","selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"can-finish":false,"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0}
  - {"can-finish":false,"cpu":"1800m","name":"job5","replicas":0,"request":{"admit-time":"0s","class":"check-capacity","valid-for":null}}
  - {"can-finish":false,"cpu":"1800m","headroom":2,"name":"spare6","replicas":0}
timeline:
  - {"at":"51s752ms","do":"scale","to":2,"workload":"web"}
  - {"at":"3m53s782ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m7s626ms","do":"scale","to":3,"workload":"web"}
  - {"at":"1m50s41ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"write","at":"15s66ms","do":"erase-record","skip":10}
  - {"after":"commit","at":"6s370ms","call":"prepare","do":"refuse","for":"1m30s","group":"a","skip":1}
  - {"after":"resize","at":"8s214ms","do":"erase-record"}
  - {"at":"1m55s","do":"scale","to":2,"workload":"job5"}
  - {"at":"4m10s","do":"scale","to":0,"workload":"job5"}
  - {"call":"write-status","do":"repeat","times":2}
  - {"at":"1m31s","do":"silence-watch","for":"22s","watch":"requests"}
  - {"at":"41s","do":"scale","to":2,"workload":"spare6"}
  - {"at":"1m36s","do":"scale","to":3,"workload":"spare6"}
  - {"at":"3m7s","do":"new-image","group":"a"}
  - {"at":"5m17s","do":"new-image","group":"a"}
