# Pools with what a form finds hard to show: it must still take them back unchanged.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: awkward}
spec:
  limits: {cpu: 1k, memory: 1073741824, example.com/fpga: 2}
  disruption:
    consolidateAfter: 48h
    budgets:
      - {nodes: 20%, reasons: [Underutilized, Empty, Drifted]}
      - {nodes: "0", reasons: []}
      - {nodes: "1", schedule: "@daily", duration: 1h30m}
  template:
    metadata:
      labels: {blank: "", version: "1.10"}
      annotations: {note: kept}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: awkward}
      expireAfter: Never
      startupTaints: [{key: booting, effect: NoExecute}]
      taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoExecute}]
      requirements:
        - {key: beta.kubernetes.io/arch, operator: In, values: [arm64, amd64]}
        - {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["2"]}
        - {key: karpenter.sh/capacity-type, operator: NotIn, values: [reserved]}
        - {key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["64"]}
        - {key: karpenter.k8s.aws/instance-family, operator: Exists, minValues: 3}
        - {key: karpenter.k8s.aws/instance-size, operator: NotIn, values: [metal]}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: awkward}
spec:
  amiFamily: AL2023
  amiSelectorTerms: [{name: "base image *", owner: "012345678901", tags: {stage: "a, b"}}, {id: ami-1}]
  blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100G, volumeType: gp3, iops: 3000}}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: static}
spec:
  replicas: 2
  limits: {nodes: 3}
  template:
    spec:
      nodeClassRef: {group: example.com, kind: OtherClass, name: unseen}
      requirements: []
