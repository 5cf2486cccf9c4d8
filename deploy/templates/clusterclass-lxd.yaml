# Clusters of LXD or Incus containers, whose workers are in MachineDeployments or MachinePools.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: lxd
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: LXDClusterTemplate, name: lxd}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: lxd}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: LXDMachineTemplate, name: lxd}
    # The endpoint can move while a departed machine's Node is deleted, so the default of 10 s is too short.
    deletion: {nodeDeletionTimeoutSeconds: 300}
    healthCheck:
      checks:
        nodeStartupTimeoutSeconds: 900
        unhealthyNodeConditions:
          - {type: Ready, status: Unknown, timeoutSeconds: 120}
          - {type: Ready, status: "False", timeoutSeconds: 900}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: lxd}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: LXDMachineTemplate, name: lxd}
        deletion: {nodeDeletionTimeoutSeconds: 300}
        healthCheck:
          checks:
            nodeStartupTimeoutSeconds: 900
            unhealthyNodeConditions:
              - {type: Ready, status: Unknown, timeoutSeconds: 120}
              - {type: Ready, status: "False", timeoutSeconds: 900}
    machinePools:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: lxd}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: LXDMachinePoolTemplate, name: lxd}
        deletion: {nodeDeletionTimeoutSeconds: 300}
  variables:
    - name: image
      required: true
      schema:
        openAPIV3Schema: {type: string, description: "An image's alias, in which {version} stands for a Machine's version."}
    - name: secret
      required: false
      schema:
        openAPIV3Schema: {type: string, default: "", description: "The Secret with the server. If empty, the plugin's."}
  patches:
    - name: server-and-image
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: LXDClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/secretRef/name, valueFrom: {variable: secret}}
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: LXDMachineTemplate
            matchResources: {controlPlane: true, machineDeploymentClass: {names: [worker]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/imageAlias, valueFrom: {variable: image}}
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: LXDMachinePoolTemplate
            matchResources: {machinePoolClass: {names: [worker]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/template/imageAlias, valueFrom: {variable: image}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: LXDClusterTemplate
metadata:
  name: lxd
spec:
  template:
    spec:
      secretRef: {name: ""}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: lxd
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration:
          nodeRegistration:
            name: "{{ ds.meta_data.local_hostname }}"
            kubeletExtraArgs:
              - {name: fail-swap-on, value: "false"}
              - {name: feature-gates, value: KubeletInUserNamespace=true}
        joinConfiguration:
          nodeRegistration:
            name: "{{ ds.meta_data.local_hostname }}"
            kubeletExtraArgs:
              - {name: fail-swap-on, value: "false"}
              - {name: feature-gates, value: KubeletInUserNamespace=true}
        # In a container, kube-proxy cannot set this limit. KubeadmConfig has no field for it.
        preKubeadmCommands:
          - >-
            test ! -e /run/kubeadm/kubeadm.yaml ||
            printf '%s\n' --- 'apiVersion: kubeproxy.config.k8s.io/v1alpha1' 'kind: KubeProxyConfiguration'
            'conntrack: {maxPerCore: 0}' >>/run/kubeadm/kubeadm.yaml
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: LXDMachineTemplate
metadata:
  name: lxd
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: LXDMachinePoolTemplate
metadata:
  name: lxd
spec:
  template:
    spec:
      template: {}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: lxd
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs:
            - {name: fail-swap-on, value: "false"}
            - {name: feature-gates, value: KubeletInUserNamespace=true}
