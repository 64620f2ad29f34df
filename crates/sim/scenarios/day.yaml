version: 1
about: A day in a three-zone cluster, with upstream's default timers and a few things going wrong.
duration: 24h
settings:
  balance-similar-node-groups: true
cloud: {states: shown, repeats-cut-again: true, boot-time: 75s, delete-time: 40s}
groups:
  - {name: zone-a, zone: a, min: 1, max: 8, nodes: 1, cpu: 8, memory: 32Gi}
  - {name: zone-b, zone: b, min: 1, max: 8, nodes: 1, cpu: 8, memory: 32Gi}
  - {name: zone-c, zone: c, min: 1, max: 8, nodes: 1, cpu: 8, memory: 32Gi}
  - {name: gpu, zone: a, max: 2, cpu: 16, memory: 64Gi, gpus: 1, gpu-delay: 2m, taints: [nvidia.com/gpu]}
workloads:
  - {name: logs, kind: DaemonSet, cpu: 200m, tolerates: [nvidia.com/gpu]}
  - {name: db, kind: StatefulSet, replicas: 3, cpu: 2, memory: 8Gi, spread: [zone], max-unavailable: 1}
  - {name: shop, replicas: 6, cpu: 1500m, memory: 2Gi, spread: [zone], max-unavailable: 2, stop-time: 20s}
  - {name: reports, replicas: 0, cpu: 6, memory: 16Gi, safe-to-evict: false}
  - {name: training, replicas: 0, cpu: 8, memory: 32Gi, gpus: 1, tolerates: [nvidia.com/gpu]}
timeline:
  - {at: 2h, do: scale, workload: reports, to: 2, note: Nightly reports start}
  - {at: 3h30m, do: scale, workload: reports, to: 0, note: The reports are done}
  - {at: 3h30m, do: lose-reply, call: commit, times: 1, note: The answer to the next delete will be lost}
  - {at: 8h, do: scale, workload: shop, to: 21, note: Morning traffic}
  - {at: 11h30m, do: fail-launches, times: 2, note: The cloud runs short of machines}
  - {at: 11h30m, do: scale, workload: reports, to: 2, note: Someone wants fresh figures}
  - {at: 12h30m, do: scale, workload: reports, to: 0, note: They have them}
  - {at: 14h, do: scale, workload: training, to: 1, note: A model is trained}
  - {at: 16h, do: scale, workload: training, to: 0, note: Training ends}
  - {at: 16h, after: commit, do: crash, note: The leader dies in mid-removal}
  - {at: 21h, do: scale, workload: shop, to: 6, note: The evening is quiet}
  - {at: 21h, do: refuse, call: commit, times: 1, note: The cloud will refuse the next delete}
expect:
  - {count: pending-pods, is: 0}
  - {count: fenced-nodes, is: 0}
  - {count: nodes, group: gpu, is: 0}
