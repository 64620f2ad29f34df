apiVersion: v2
name: ebbtide
description: A node autoscaler and node reaper that removes only the machine it meant to remove
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [autoscaling, nodes]
