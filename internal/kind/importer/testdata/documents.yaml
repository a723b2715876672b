apiVersion: berth/v1
kind: PoolOverride
metadata: {name: stable}
spec:
  pool: stable
  limits: {cpu: 64, memory: 16Gi}
  spot: false
  weight: 30
  consolidateAfter: 10m
  budgets: [{nodes: 10%, schedule: "@daily", duration: 1h}]
  disk: {size: 16Gi}
---
apiVersion: berth/v1
kind: AutoscalerProfile
metadata: {name: thrifty}
spec:
  settings: {scale-down-utilization-threshold: 0.7, scale-down-unneeded-time: 10m, skip-nodes-with-system-pods: false}
---
apiVersion: berth/v1
kind: ZoneTemplates
metadata: {name: orders}
spec: {namespace: "2024", database: orders, component: mysql, replicas: 3, singleZone: false, templates: [{name: a, replicas: 1}]}
---
apiVersion: berth/v1
kind: RuntimeClass
metadata: {name: kata}
spec: {handler: kata, overhead: {podFixed: {cpu: 250m, memory: 16Gi}}}
---
apiVersion: berth/v1
kind: Cluster
metadata: {name: prod}
spec: {labels: {env: prod}, requireApproval: true}
