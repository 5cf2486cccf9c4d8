# A cluster with a container for each Machine, under kubeadm. It needs a network plugin.
# KIND_SECRET names the Secret with the engine. Without it, the plugin's default engine is used.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.244.0.0/16}"]
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: KindCluster
    name: ${CLUSTER_NAME}
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: ${CLUSTER_NAME}-control-plane
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KindCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  secretRef:
    name: ${KIND_SECRET:=""}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KindMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
      # The endpoint can move while a departed machine's Node is deleted, so the default of 10 s is too short.
      deletion: {nodeDeletionTimeoutSeconds: 300}
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        ignorePreflightErrors: [SystemVerification, Swap]
        kubeletExtraArgs:
          - {name: fail-swap-on, value: "false"}
          - {name: eviction-hard, value: "nodefs.available<0%,imagefs.available<0%"}
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        ignorePreflightErrors: [SystemVerification, Swap]
        kubeletExtraArgs:
          - {name: fail-swap-on, value: "false"}
          - {name: eviction-hard, value: "nodefs.available<0%,imagefs.available<0%"}
    # In a container, kube-proxy cannot set this limit. KubeadmConfig has no field for it.
    preKubeadmCommands:
      - >-
        test ! -e /run/kubeadm/kubeadm.yaml ||
        printf '%s\n' --- 'apiVersion: kubeproxy.config.k8s.io/v1alpha1' 'kind: KubeProxyConfiguration'
        'conntrack: {maxPerCore: 0}' >>/run/kubeadm/kubeadm.yaml
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KindMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec: {}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector: {}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KindMachineTemplate
        name: ${CLUSTER_NAME}-md-0
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      deletion: {nodeDeletionTimeoutSeconds: 300}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KindMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec: {}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          ignorePreflightErrors: [SystemVerification, Swap]
          kubeletExtraArgs:
            - {name: fail-swap-on, value: "false"}
            - {name: eviction-hard, value: "nodefs.available<0%,imagefs.available<0%"}
