apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: ssh
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: sshhosts.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHHost
    listKind: SSHHostList
    plural: sshhosts
    singular: sshhost
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.address
      name: Address
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.claimedBy
      name: Machine
      type: string
    - jsonPath: .status.os
      name: OS
      priority: 1
      type: string
    - jsonPath: .status.architecture
      name: Architecture
      priority: 1
      type: string
    - jsonPath: .status.cpus
      name: CPUs
      priority: 1
      type: string
    - jsonPath: .status.memoryMiB
      name: Memory MiB
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A Linux host with kubeadm, a kubelet and a container runtime, which an
          SSHMachine may claim.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: >-
              A Linux host with kubeadm, a kubelet and a container runtime, which an
              SSHMachine may claim.
            properties:
              address:
                description: An IPv4 or IPv6 address, or a name.
                maxLength: 253
                minLength: 1
                type: string
              cleanupCommands:
                description: >-
                  Shell commands that clean the host when its machine is deleted, in place of
                  `kubeadm reset`. Each must succeed.
                items:
                  type: string
                type: array
              failureDomain:
                description: A Machine that names a failure domain claims only hosts in it.
                type: string
              hostKey:
                description: >-
                  The host's public key, or its SHA256 fingerprint. Without it, the first key
                  seen is pinned.
                type: string
              internalAddress:
                description: The address that its Node reports, if that is not the SSH address.
                type: string
              jumpHost:
                description: A host through which this one is reached.
                properties:
                  address:
                    description: An IPv4 or IPv6 address, or a name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  hostKey:
                    description: >-
                      The host's public key, or its SHA256 fingerprint. Without it, the first key
                      seen is pinned.
                    type: string
                  port:
                    default: 22
                    description: The SSH port.
                    maximum: 65535
                    minimum: 1
                    type: integer
                  secretRef:
                    description: >-
                      A Secret with ssh-privatekey (and passphrase) or password, and sudo-password if
                      sudo wants another.
                    properties:
                      name:
                        description: The Secret's name, in this namespace.
                        type: string
                    required:
                    - name
                    type: object
                  user:
                    default: root
                    description: The user to log in as.
                    type: string
                required:
                - address
                - secretRef
                type: object
              port:
                default: 22
                description: The SSH port.
                maximum: 65535
                minimum: 1
                type: integer
              secretRef:
                description: >-
                  A Secret with ssh-privatekey (and passphrase) or password, and sudo-password if
                  sudo wants another.
                properties:
                  name:
                    description: The Secret's name, in this namespace.
                    type: string
                required:
                - name
                type: object
              sudo:
                description: Whether commands run under sudo. By default they do, unless the user is root.
                type: boolean
              user:
                default: root
                description: The user to log in as.
                type: string
            required:
            - address
            - secretRef
            type: object
          status:
            properties:
              architecture:
                description: In Kubernetes' terms, such as amd64.
                type: string
              claimedBy:
                description: The SSHMachine that holds it, or held it last if it is not yet clean.
                type: string
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cpus:
                description: The number of processors.
                minimum: 0
                type: integer
              hostname:
                description: The name that its Node gets by default.
                type: string
              memoryMiB:
                description: The memory, in MiB.
                minimum: 0
                type: integer
              os:
                description: The distribution and its version.
                type: string
              problem:
                description: Why it is not ready.
                type: string
              state:
                description: Only a Free host can be claimed.
                enum:
                - Free
                - Claimed
                - Cleaning
                - Dirty
                - InUse
                - Unreachable
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: "the address of a claimed host cannot change: delete its Machine first"
          rule: "!has(oldSelf.status) || !has(oldSelf.status.state) || oldSelf.status.state != 'Claimed' || self.spec.address == oldSelf.spec.address"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: ssh
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: sshclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHCluster
    listKind: SSHClusterList
    plural: sshclusters
    singular: sshcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: "A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a control plane host, or a balancer before them."
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: "A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a control plane host, or a balancer before them."
            properties:
              controlPlaneEndpoint:
                description: Where the API server is reached.
                properties:
                  host:
                    description: A name or an address, with no brackets.
                    maxLength: 512
                    type: string
                  port:
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              failureDomains:
                description: The SSHHosts' failure domains that the control plane is spread over.
                items:
                  type: string
                type: array
            type: object
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failureDomains:
                items:
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      type: object
                    controlPlane:
                      type: boolean
                    name:
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                properties:
                  provisioned:
                    type: boolean
                type: object
              ready:
                description: The same as initialization.provisioned.
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: ssh
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: sshclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHClusterTemplate
    listKind: SSHClusterTemplateList
    plural: sshclustertemplates
    singular: sshclustertemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind SSHCluster.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind SSHCluster.
            properties:
              template:
                properties:
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  spec:
                    default: {}
                    description: "A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a control plane host, or a balancer before them."
                    properties:
                      controlPlaneEndpoint:
                        description: Where the API server is reached.
                        properties:
                          host:
                            description: A name or an address, with no brackets.
                            maxLength: 512
                            type: string
                          port:
                            format: int32
                            maximum: 65535
                            minimum: 0
                            type: integer
                        type: object
                      failureDomains:
                        description: The SSHHosts' failure domains that the control plane is spread over.
                        items:
                          type: string
                        type: array
                    type: object
                type: object
            required:
            - template
            type: object
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: ssh
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: sshmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHMachine
    listKind: SSHMachineList
    plural: sshmachines
    singular: sshmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.host
      name: Host
      type: string
    - jsonPath: .spec.providerID
      name: ProviderID
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.ownerReferences[?(@.kind=="Machine")].name
      name: Machine
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A machine that runs on one of this namespace's SSHHosts.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: A machine that runs on one of this namespace's SSHHosts.
            properties:
              hostSelector:
                default: {}
                description: The SSHHosts that it may claim. By default, any.
                properties:
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be present, with these values.
                    type: object
                type: object
              providerID:
                description: Links the Machine to its Node. The provider writes it.
                maxLength: 512
                minLength: 1
                type: string
            type: object
            x-kubernetes-validations:
            - message: "hostSelector is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.hostSelector) ? has(oldSelf.hostSelector) && self.hostSelector == oldSelf.hostSelector : !has(oldSelf.hostSelector)"
          status:
            properties:
              addresses:
                items:
                  properties:
                    address:
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - address
                  type: object
                maxItems: 128
                type: array
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failureDomain:
                type: string
              host:
                description: The SSHHost that it holds.
                type: string
              initialization:
                properties:
                  provisioned:
                    type: boolean
                type: object
              ready:
                description: The same as initialization.provisioned.
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: ssh
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: sshmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHMachineTemplate
    listKind: SSHMachineTemplateList
    plural: sshmachinetemplates
    singular: sshmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind SSHMachine.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind SSHMachine.
            properties:
              template:
                properties:
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  spec:
                    default: {}
                    description: A machine that runs on one of this namespace's SSHHosts.
                    properties:
                      hostSelector:
                        default: {}
                        description: The SSHHosts that it may claim. By default, any.
                        properties:
                          matchExpressions:
                            description: Requirements that must all hold.
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: Labels that must all be present, with these values.
                            type: object
                        type: object
                      providerID:
                        description: Links the Machine to its Node. The provider writes it.
                        maxLength: 512
                        minLength: 1
                        type: string
                    type: object
                type: object
            required:
            - template
            type: object
          status:
            properties:
              capacity:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: What a Node offers, for scaling from zero.
                type: object
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              nodeInfo:
                properties:
                  architecture:
                    type: string
                  operatingSystem:
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
