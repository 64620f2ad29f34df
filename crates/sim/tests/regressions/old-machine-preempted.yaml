version: 1
about: The cloud takes the old machine of a reap, and replaces it by itself.
seed: 4028527
start: "2026-01-01T00:00:00Z"
duration: "0s"
replicas: 1
scheduler: "emptiest"
settings: {"balance-similar-node-groups":true,"drain-timeout":90,"flap-count":3,"initial-node-group-backoff-duration":"30s","longhorn":"true","longhorn-rebuild-timeout":"10m","max-bulk-soft-taint-count":0,"max-kill-nodes":2,"max-node-group-backoff-duration":"1m","max-node-provision-time":"2m","max-node-startup-time":"2m","max-pod-eviction-time":"40s","max-scale-down-parallelism":2,"reap-after":1,"reap-condition":"KernelDeadlock=True:40s","reap-flappy":true,"reap-ghost":true,"reap-old":true,"reap-old-threshold-minutes":4800,"reap-old-throttle":0,"reap-protected-timeout":"0s","reap-tainted":"example.com/faulty","reap-throttle":0,"reap-unjoined":true,"reap-unjoined-threshold-minutes":3,"reap-unknown":true,"reap-unready":true,"reconsider-unreapable-after":2,"scale-down-delay-after-add":"20s","scale-down-delay-after-failure":"20s","scale-down-delay-type-local":true,"scale-down-unneeded-time":"20s","scale-down-unready-time":"1m","unremovable-node-recheck-timeout":"30s"}
cloud: {"boot-time":"10s","cancels-safely":true,"delete-time":"10s","deletes-nodes":true,"lists-all":true,"lists-serials":true,"removal":"mark-then-decrement"}
storage: {"rebuild-time":"20s","tidies":true,"volumes":[{"copies":1,"first-on":9,"in-use":true,"pinned":true},{"copies":3,"first-on":10,"in-use":false,"pinned":false},{"copies":2,"first-on":0,"in-use":false,"pinned":false},{"copies":3,"first-on":6,"in-use":false,"pinned":false}]}
groups:
  - {"age":"160h","max":7,"min":1,"name":"a","nodes":6}
  - {"age":"84h","max":7,"min":3,"name":"b","nodes":4,"zone":"b"}
workloads:
  - {"cpu":"900m","max-unavailable":1,"name":"web","one-per-node":true,"replicas":0,"stop-time":"25s"}
  - {"cpu":"1500m","name":"batch","replicas":0,"selector":{"group":"a"}}
  - {"cpu":"100m","name":"keep","replicas":0,"safe-to-evict":false}
  - {"cpu":"1500m","name":"probe","one-per-node":true,"replicas":0,"selector":{"group":"b"}}
  - {"cpu":"100m","name":"anchor","one-per-node":true,"replicas":10}
timeline:
  - {"at":"1m39s415ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"3m2s271ms","do":"scale","to":0,"workload":"batch"}
  - {"at":"1m22s498ms","do":"scale","to":0,"workload":"batch"}
  - {"after":"evict","at":"3m40s815ms","do":"crash","skip":1}
  - {"at":"3m19s647ms","do":"crash"}
  - {"at":"51s701ms","before":"prepare","do":"crash"}
  - {"at":"2m35s","do":"degrade","node":"b-3"}
  - {"after":"fence","do":"preempt","skip":1}
  - {"at":"2m13s","do":"label","label":"governor.keikoproj.io/reap-unknown-disabled","node":"a-4"}
  - {"at":"2m16s","do":"preempt","node":"b-1"}
  - {"at":"1m28s","do":"silence","node":"a-1"}
  - {"at":"8s","call":"write-storage","do":"lose-reply","times":3}
  - {"after":"list-pods","do":"silence-watch","for":"25s","note":"a blind spell"}
  - {"after":"list-pods","do":"pause","for":"45s","note":"a blind spell"}
