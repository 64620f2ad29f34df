version: 1
about: It is Ready minutes before it advertises the device.
groups: [{name: a, gpus: 1, gpu-delay: 5m}, {name: b, gpus: 1, gpu-delay: 5m}]
workloads: [{name: train, gpus: 1}]
expect:
  - {count: launches, is: 1}
  - {count: pending-pods, is: 0}
