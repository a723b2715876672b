apiVersion: node.k8s.io/v1alpha1
kind: RuntimeClass
metadata:
  name: kata
spec:
  runtimeHandler: kata
  overhead:
    podFixed: {cpu: 250m, memory: 16Gi}
  scheduling:
    tolerations:
      - {key: sandbox, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
