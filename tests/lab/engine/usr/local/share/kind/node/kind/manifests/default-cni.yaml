# A node sets up its own bridge, so this only shows what is filled in. The next two lines are what kind looks for.
# would you kindly template this file
# would you kindly patch this file
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kindnet, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: kindnet}
  template:
    metadata:
      labels: {app: kindnet}
    spec:
      nodeSelector: {lab: nowhere}
      containers:
        - name: kindnet-cni
          image: none
          env:
            - name: POD_SUBNET
              value: {{ .PodSubnet }}
