# A Cluster with one Machine, on the fake backend. Nothing boots there, so the Machine never gets a Node.
apiVersion: v1
kind: Secret
metadata:
  name: toy
  labels: {use.capw.cluster.x-k8s.io/toy: "true"}
stringData: {server: "http://127.0.0.1:8080", token: not-a-secret}
---
apiVersion: v1
kind: Secret
metadata:
  name: toy-bootstrap
  labels: {cluster.x-k8s.io/cluster-name: toy}
stringData: {value: "#cloud-config\n"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ToyCluster
metadata: {name: toy}
spec:
  secretRef: {name: toy}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: toy}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ToyCluster, name: toy}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ToyMachine
metadata: {name: toy}
spec:
  size: small
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: toy}
spec:
  clusterName: toy
  bootstrap: {dataSecretName: toy-bootstrap}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ToyMachine, name: toy}
