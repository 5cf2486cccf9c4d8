# Kubespray, on SSHHosts labelled role=control-plane and role=worker.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SSHCluster, name: "${CLUSTER_NAME}"}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: AnsibleControlPlane, name: "${CLUSTER_NAME}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: SSHCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneEndpoint: {host: "${SSH_CONTROL_PLANE_ENDPOINT}", port: 6443}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: AnsibleControlPlane
metadata:
  name: ${CLUSTER_NAME}
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  profile: ${ANSIBLE_PROFILE:=kubespray}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SSHMachineTemplate, name: "${CLUSTER_NAME}-control-plane"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: SSHMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      hostSelector:
        matchLabels: {role: control-plane}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector: {}
  rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SSHMachineTemplate, name: "${CLUSTER_NAME}-workers"}
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: AnsibleConfigTemplate, name: "${CLUSTER_NAME}-workers"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: SSHMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      hostSelector:
        matchLabels: {role: worker}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: AnsibleConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec: {}
