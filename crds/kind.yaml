apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindCluster
    listKind: KindClusterList
    plural: kindclusters
    singular: kindcluster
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
        description: >-
          A cluster on a Docker or Podman engine. Unless its control plane is a
          KindControlPlane, it has a balancer.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: >-
              A cluster on a Docker or Podman engine. Unless its control plane is a
              KindControlPlane, it has a balancer.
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
              listenAddress:
                description: >-
                  Where on the engine's machine the balancer is published. By default, where both
                  capw and the nodes reach it.
                type: string
              secretRef:
                description: >-
                  A Secret with the engine's URL under `server`, and `ca.crt`, `tls.crt` and
                  `tls.key`. By default, the plugin's.
                properties:
                  name:
                    description: The Secret's name, in this namespace.
                    type: string
                required:
                - name
                type: object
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
        x-kubernetes-validations:
        - message: secretRef cannot change once the cluster is provisioned
          rule: "!has(oldSelf.status) || !has(oldSelf.status.ready) || (has(self.spec.secretRef) ? has(oldSelf.spec.secretRef) && self.spec.secretRef == oldSelf.spec.secretRef : !has(oldSelf.spec.secretRef))"
        - message: listenAddress cannot change once the cluster is provisioned
          rule: "!has(oldSelf.status) || !has(oldSelf.status.ready) || (has(self.spec.listenAddress) ? has(oldSelf.spec.listenAddress) && self.spec.listenAddress == oldSelf.spec.listenAddress : !has(oldSelf.spec.listenAddress))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindClusterTemplate
    listKind: KindClusterTemplateList
    plural: kindclustertemplates
    singular: kindclustertemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind KindCluster.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind KindCluster.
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
                    description: >-
                      A cluster on a Docker or Podman engine. Unless its control plane is a
                      KindControlPlane, it has a balancer.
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
                      listenAddress:
                        description: >-
                          Where on the engine's machine the balancer is published. By default, where both
                          capw and the nodes reach it.
                        type: string
                      secretRef:
                        description: >-
                          A Secret with the engine's URL under `server`, and `ca.crt`, `tls.crt` and
                          `tls.key`. By default, the plugin's.
                        properties:
                          name:
                            description: The Secret's name, in this namespace.
                            type: string
                        required:
                        - name
                        type: object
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
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindcontrolplanes.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindControlPlane
    listKind: KindControlPlaneList
    plural: kindcontrolplanes
    singular: kindcontrolplane
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: string
    - jsonPath: .status.kindName
      name: Kind name
      priority: 1
      type: string
    - jsonPath: .status.version
      name: Version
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
        description: >-
          A whole cluster of containers, with no Machines. Once it is up, only its
          workers can change.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: >-
              A whole cluster of containers, with no Machines. Once it is up, only its
              workers can change.
            properties:
              config:
                description: A cluster as a kind config describes it.
                properties:
                  containerdConfigPatches:
                    default: []
                    description: TOML, merged into each node's /etc/containerd/config.toml.
                    items:
                      type: string
                    type: array
                  containerdConfigPatchesJSON6902:
                    default: []
                    items:
                      type: string
                    type: array
                  featureGates:
                    additionalProperties:
                      type: boolean
                    default: {}
                    type: object
                  kubeadmConfigPatches:
                    default: []
                    description: YAML, merged into kubeadm's document of the same kind.
                    items:
                      type: string
                    type: array
                  kubeadmConfigPatchesJSON6902:
                    default: []
                    items:
                      properties:
                        group:
                          default: ""
                          type: string
                        kind:
                          default: ""
                          type: string
                        patch:
                          default: ""
                          type: string
                        version:
                          default: ""
                          type: string
                      type: object
                    type: array
                  networking:
                    default:
                      disableDefaultCNI: false
                      ipFamily: ipv4
                    properties:
                      apiServerAddress:
                        description: >-
                          Where on the engine's machine the API server is published. By default, where
                          capw can reach it.
                        type: string
                      apiServerPort:
                        description: With 0 or less, a free one.
                        type: integer
                      disableDefaultCNI:
                        default: false
                        type: boolean
                      dnsSearch:
                        items:
                          type: string
                        type: array
                      ipFamily:
                        default: ipv4
                        enum:
                        - ipv4
                        - ipv6
                        - dual
                        type: string
                      kubeProxyMode:
                        description: iptables, nftables, ipvs or none.
                        type: string
                      podSubnet:
                        pattern: ^[0-9a-fA-F.:/, ]+$
                        type: string
                      serviceSubnet:
                        type: string
                    type: object
                  nodes:
                    default: []
                    items:
                      properties:
                        extraMounts:
                          default: []
                          items:
                            properties:
                              containerPath:
                                pattern: ^/[^:]*$
                                type: string
                              hostPath:
                                description: An absolute path on the engine's machine.
                                pattern: ^/[^:]*$
                                type: string
                              propagation:
                                enum:
                                - None
                                - HostToContainer
                                - Bidirectional
                                type: string
                              readOnly:
                                type: boolean
                              selinuxRelabel:
                                type: boolean
                            required:
                            - hostPath
                            - containerPath
                            type: object
                          type: array
                        extraPortMappings:
                          default: []
                          items:
                            properties:
                              containerPort:
                                maximum: 65535
                                minimum: 0
                                type: integer
                              hostPort:
                                description: With 0 or less, the engine chooses one at each start.
                                type: integer
                              listenAddress:
                                type: string
                              protocol:
                                description: TCP, UDP or SCTP.
                                type: string
                            required:
                            - containerPort
                            type: object
                          type: array
                        image:
                          type: string
                        kubeadmConfigPatches:
                          default: []
                          description: YAML, merged into kubeadm's document of the same kind.
                          items:
                            type: string
                          type: array
                        kubeadmConfigPatchesJSON6902:
                          default: []
                          items:
                            properties:
                              group:
                                default: ""
                                type: string
                              kind:
                                default: ""
                                type: string
                              patch:
                                default: ""
                                type: string
                              version:
                                default: ""
                                type: string
                            type: object
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          default: {}
                          type: object
                        role:
                          default: control-plane
                          enum:
                          - control-plane
                          - worker
                          type: string
                      type: object
                    maxItems: 100
                    type: array
                  runtimeConfig:
                    additionalProperties:
                      type: string
                    default: {}
                    type: object
                type: object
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
              controlPlanes:
                description: How many control plane nodes. By default those of the config, or one.
                maximum: 7
                minimum: 1
                type: integer
              image:
                description: A kind node image. {version} stands for the version. By default, the plugin's.
                type: string
              version:
                description: Of Kubernetes, such as v1.34.3.
                maxLength: 256
                pattern: ^v[0-9]+\.[0-9]+\.[0-9]+
                type: string
              workers:
                description: >-
                  How many workers. By default those of the config. Any more are like its last,
                  less the ports.
                maximum: 100
                minimum: 0
                type: integer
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
              externalManagedControlPlane:
                type: boolean
              initialization:
                properties:
                  controlPlaneInitialized:
                    type: boolean
                type: object
              kindName:
                description: What the kind program calls it.
                type: string
              nodes:
                description: How many of its Nodes are Ready, and of how many.
                type: string
              version:
                description: The lowest that runs.
                type: string
              versions:
                items:
                  properties:
                    replicas:
                      type: integer
                    version:
                      type: string
                  type: object
                type: array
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
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindcontrolplanetemplates.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindControlPlaneTemplate
    listKind: KindControlPlaneTemplateList
    plural: kindcontrolplanetemplates
    singular: kindcontrolplanetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind KindControlPlane.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind KindControlPlane.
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
                    description: >-
                      A whole cluster of containers, with no Machines. Once it is up, only its
                      workers can change.
                    properties:
                      config:
                        description: A cluster as a kind config describes it.
                        properties:
                          containerdConfigPatches:
                            default: []
                            description: TOML, merged into each node's /etc/containerd/config.toml.
                            items:
                              type: string
                            type: array
                          containerdConfigPatchesJSON6902:
                            default: []
                            items:
                              type: string
                            type: array
                          featureGates:
                            additionalProperties:
                              type: boolean
                            default: {}
                            type: object
                          kubeadmConfigPatches:
                            default: []
                            description: YAML, merged into kubeadm's document of the same kind.
                            items:
                              type: string
                            type: array
                          kubeadmConfigPatchesJSON6902:
                            default: []
                            items:
                              properties:
                                group:
                                  default: ""
                                  type: string
                                kind:
                                  default: ""
                                  type: string
                                patch:
                                  default: ""
                                  type: string
                                version:
                                  default: ""
                                  type: string
                              type: object
                            type: array
                          networking:
                            default:
                              disableDefaultCNI: false
                              ipFamily: ipv4
                            properties:
                              apiServerAddress:
                                description: >-
                                  Where on the engine's machine the API server is published. By default, where
                                  capw can reach it.
                                type: string
                              apiServerPort:
                                description: With 0 or less, a free one.
                                type: integer
                              disableDefaultCNI:
                                default: false
                                type: boolean
                              dnsSearch:
                                items:
                                  type: string
                                type: array
                              ipFamily:
                                default: ipv4
                                enum:
                                - ipv4
                                - ipv6
                                - dual
                                type: string
                              kubeProxyMode:
                                description: iptables, nftables, ipvs or none.
                                type: string
                              podSubnet:
                                pattern: ^[0-9a-fA-F.:/, ]+$
                                type: string
                              serviceSubnet:
                                type: string
                            type: object
                          nodes:
                            default: []
                            items:
                              properties:
                                extraMounts:
                                  default: []
                                  items:
                                    properties:
                                      containerPath:
                                        pattern: ^/[^:]*$
                                        type: string
                                      hostPath:
                                        description: An absolute path on the engine's machine.
                                        pattern: ^/[^:]*$
                                        type: string
                                      propagation:
                                        enum:
                                        - None
                                        - HostToContainer
                                        - Bidirectional
                                        type: string
                                      readOnly:
                                        type: boolean
                                      selinuxRelabel:
                                        type: boolean
                                    required:
                                    - hostPath
                                    - containerPath
                                    type: object
                                  type: array
                                extraPortMappings:
                                  default: []
                                  items:
                                    properties:
                                      containerPort:
                                        maximum: 65535
                                        minimum: 0
                                        type: integer
                                      hostPort:
                                        description: With 0 or less, the engine chooses one at each start.
                                        type: integer
                                      listenAddress:
                                        type: string
                                      protocol:
                                        description: TCP, UDP or SCTP.
                                        type: string
                                    required:
                                    - containerPort
                                    type: object
                                  type: array
                                image:
                                  type: string
                                kubeadmConfigPatches:
                                  default: []
                                  description: YAML, merged into kubeadm's document of the same kind.
                                  items:
                                    type: string
                                  type: array
                                kubeadmConfigPatchesJSON6902:
                                  default: []
                                  items:
                                    properties:
                                      group:
                                        default: ""
                                        type: string
                                      kind:
                                        default: ""
                                        type: string
                                      patch:
                                        default: ""
                                        type: string
                                      version:
                                        default: ""
                                        type: string
                                    type: object
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  default: {}
                                  type: object
                                role:
                                  default: control-plane
                                  enum:
                                  - control-plane
                                  - worker
                                  type: string
                              type: object
                            maxItems: 100
                            type: array
                          runtimeConfig:
                            additionalProperties:
                              type: string
                            default: {}
                            type: object
                        type: object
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
                      controlPlanes:
                        description: How many control plane nodes. By default those of the config, or one.
                        maximum: 7
                        minimum: 1
                        type: integer
                      image:
                        description: A kind node image. {version} stands for the version. By default, the plugin's.
                        type: string
                      version:
                        description: Of Kubernetes, such as v1.34.3.
                        maxLength: 256
                        pattern: ^v[0-9]+\.[0-9]+\.[0-9]+
                        type: string
                      workers:
                        description: >-
                          How many workers. By default those of the config. Any more are like its last,
                          less the ports.
                        maximum: 100
                        minimum: 0
                        type: integer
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
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindMachine
    listKind: KindMachineList
    plural: kindmachines
    singular: kindmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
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
        description: One node, as a container.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: One node, as a container.
            properties:
              extraMounts:
                default: []
                items:
                  properties:
                    containerPath:
                      pattern: ^/[^:]*$
                      type: string
                    hostPath:
                      description: An absolute path on the engine's machine.
                      pattern: ^/[^:]*$
                      type: string
                    propagation:
                      enum:
                      - None
                      - HostToContainer
                      - Bidirectional
                      type: string
                    readOnly:
                      type: boolean
                    selinuxRelabel:
                      type: boolean
                  required:
                  - hostPath
                  - containerPath
                  type: object
                type: array
              image:
                description: A kind node image. {version} stands for the Machine's. By default, the plugin's.
                type: string
              providerID:
                description: Links the Machine to its Node. The provider writes it.
                maxLength: 512
                minLength: 1
                type: string
            type: object
            x-kubernetes-validations:
            - message: "extraMounts is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.extraMounts) ? has(oldSelf.extraMounts) && self.extraMounts == oldSelf.extraMounts : !has(oldSelf.extraMounts)"
            - message: "image is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.image) ? has(oldSelf.image) && self.image == oldSelf.image : !has(oldSelf.image)"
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
              initialization:
                properties:
                  provisioned:
                    type: boolean
                type: object
              ready:
                description: The same as initialization.provisioned.
                type: boolean
              servesApi:
                description: Whether the balancer is to have it as a backend.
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
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindMachineTemplate
    listKind: KindMachineTemplateList
    plural: kindmachinetemplates
    singular: kindmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind KindMachine.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind KindMachine.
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
                    description: One node, as a container.
                    properties:
                      extraMounts:
                        default: []
                        items:
                          properties:
                            containerPath:
                              pattern: ^/[^:]*$
                              type: string
                            hostPath:
                              description: An absolute path on the engine's machine.
                              pattern: ^/[^:]*$
                              type: string
                            propagation:
                              enum:
                              - None
                              - HostToContainer
                              - Bidirectional
                              type: string
                            readOnly:
                              type: boolean
                            selinuxRelabel:
                              type: boolean
                          required:
                          - hostPath
                          - containerPath
                          type: object
                        type: array
                      image:
                        description: A kind node image. {version} stands for the Machine's. By default, the plugin's.
                        type: string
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindmachinepools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindMachinePool
    listKind: KindMachinePoolList
    plural: kindmachinepools
    singular: kindmachinepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.replicas
      name: Replicas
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
        description: A pool of machines of kind KindMachine, for a MachinePool.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: A pool of machines of kind KindMachine, for a MachinePool.
            properties:
              providerIDList:
                description: Its instances. The provider writes it.
                items:
                  type: string
                type: array
              template:
                default: {}
                description: Each member's spec. A change replaces them, one at a time.
                properties:
                  extraMounts:
                    default: []
                    items:
                      properties:
                        containerPath:
                          pattern: ^/[^:]*$
                          type: string
                        hostPath:
                          description: An absolute path on the engine's machine.
                          pattern: ^/[^:]*$
                          type: string
                        propagation:
                          enum:
                          - None
                          - HostToContainer
                          - Bidirectional
                          type: string
                        readOnly:
                          type: boolean
                        selinuxRelabel:
                          type: boolean
                      required:
                      - hostPath
                      - containerPath
                      type: object
                    type: array
                  image:
                    description: A kind node image. {version} stands for the Machine's. By default, the plugin's.
                    type: string
                type: object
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
              infrastructureMachineKind:
                type: string
              initialization:
                properties:
                  provisioned:
                    type: boolean
                type: object
              ready:
                description: The same as initialization.provisioned.
                type: boolean
              replicas:
                format: int32
                type: integer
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
    capw.cluster.x-k8s.io/owner: kind
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: kindmachinepooltemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: KindMachinePoolTemplate
    listKind: KindMachinePoolTemplateList
    plural: kindmachinepooltemplates
    singular: kindmachinepooltemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind KindMachinePool.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind KindMachinePool.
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
                    description: A pool of machines of kind KindMachine, for a MachinePool.
                    properties:
                      providerIDList:
                        description: Its instances. The provider writes it.
                        items:
                          type: string
                        type: array
                      template:
                        default: {}
                        description: Each member's spec. A change replaces them, one at a time.
                        properties:
                          extraMounts:
                            default: []
                            items:
                              properties:
                                containerPath:
                                  pattern: ^/[^:]*$
                                  type: string
                                hostPath:
                                  description: An absolute path on the engine's machine.
                                  pattern: ^/[^:]*$
                                  type: string
                                propagation:
                                  enum:
                                  - None
                                  - HostToContainer
                                  - Bidirectional
                                  type: string
                                readOnly:
                                  type: boolean
                                selinuxRelabel:
                                  type: boolean
                              required:
                              - hostPath
                              - containerPath
                              type: object
                            type: array
                          image:
                            description: A kind node image. {version} stands for the Machine's. By default, the plugin's.
                            type: string
                        type: object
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
