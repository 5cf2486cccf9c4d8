apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: lxd
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: lxdclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: LXDCluster
    listKind: LXDClusterList
    plural: lxdclusters
    shortNames:
    - lc
    singular: lxdcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.target
      name: Target
      priority: 1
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
          A cluster on an LXD or Incus server. With no controlPlaneEndpoint, it gets a
          port on the server's own address.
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
              A cluster on an LXD or Incus server. With no controlPlaneEndpoint, it gets a
              port on the server's own address.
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
                  The address on which the server forwards to the control plane. An OVN network
                  needs one.
                type: string
              network:
                description: The network for the instances. By default, that of the profile `default`.
                type: string
              preparation:
                description: >-
                  Installs a container runtime and Kubernetes before each machine's bootstrap
                  data, for images that lack them.
                properties:
                  checksums:
                    additionalProperties:
                      pattern: ^[0-9a-f]{64}$
                      type: string
                    description: >-
                      SHA-256 by upstream URL, less https://. Any other file is held to the checksum
                      that is published beside it.
                    type: object
                  debs:
                    description: More packages for Debian and Ubuntu.
                    items:
                      type: string
                    type: array
                  imageRepository:
                    description: Where the pause image is, as REGISTRY/NAMESPACE. Give kubeadm the same.
                    type: string
                  keepRuntime:
                    description: Leaves the host's own container runtime and its configuration as they are.
                    type: boolean
                  mirror:
                    description: >-
                      A file server that has each download under its upstream name, as
                      MIRROR/dl.k8s.io/... and MIRROR/github.com/...
                    pattern: ^https?://[^\s@]+$
                    type: string
                  proxy:
                    description: For packages, downloads and images.
                    properties:
                      except:
                        description: Names, domains and networks that are reached directly.
                        items:
                          type: string
                        type: array
                      url:
                        description: Such as http://proxy.example:3128.
                        pattern: ^https?://[^\s@]+$
                        type: string
                    type: object
                  registries:
                    additionalProperties:
                      properties:
                        authority:
                          description: Its certificate authority, in PEM.
                          type: string
                        insecure:
                          description: Its certificate is not checked.
                          type: boolean
                        mirrors:
                          description: Tried in order, before the registry itself.
                          items:
                            description: Such as https://mirror.example.
                            pattern: ^https?://[^\s@]+$
                            type: string
                          type: array
                        plainHTTP:
                          description: It is reached without TLS.
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              description: A Secret with username and password.
                              type: string
                          required:
                          - name
                          type: object
                      type: object
                    description: By HOST[:PORT], such as docker.io.
                    type: object
                  rpms:
                    description: More packages for the RHEL family.
                    items:
                      type: string
                    type: array
                  versions:
                    properties:
                      cniPlugins:
                        type: string
                      containerd:
                        type: string
                      crictl:
                        description: By default, Kubernetes' minor version.
                        type: string
                      etcd:
                        type: string
                      runc:
                        type: string
                    type: object
                type: object
              privileged:
                default: false
                description: Makes the containers privileged, and so root on the server.
                type: boolean
              secretRef:
                description: >-
                  A Secret with `server`, and a `token`, a `password`, or `client-crt` and
                  `client-key`. By default, the plugin's.
                properties:
                  name:
                    description: The Secret's name, in this namespace.
                    type: string
                required:
                - name
                type: object
              skipProfile:
                default: false
                description: Leaves out the profile for Kubernetes nodes, when yours have all that they need.
                type: boolean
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
              target:
                description: The control plane machine's address that the endpoint leads to.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: secretRef cannot change once the cluster is provisioned
          rule: "!has(oldSelf.status) || !has(oldSelf.status.ready) || (has(self.spec.secretRef) ? has(oldSelf.spec.secretRef) && self.spec.secretRef == oldSelf.spec.secretRef : !has(oldSelf.spec.secretRef))"
        - message: network cannot change once the cluster is provisioned
          rule: "!has(oldSelf.status) || !has(oldSelf.status.ready) || (has(self.spec.network) ? has(oldSelf.spec.network) && self.spec.network == oldSelf.spec.network : !has(oldSelf.spec.network))"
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
    capw.cluster.x-k8s.io/owner: lxd
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: lxdclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: LXDClusterTemplate
    listKind: LXDClusterTemplateList
    plural: lxdclustertemplates
    singular: lxdclustertemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind LXDCluster.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind LXDCluster.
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
                      A cluster on an LXD or Incus server. With no controlPlaneEndpoint, it gets a
                      port on the server's own address.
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
                          The address on which the server forwards to the control plane. An OVN network
                          needs one.
                        type: string
                      network:
                        description: The network for the instances. By default, that of the profile `default`.
                        type: string
                      preparation:
                        description: >-
                          Installs a container runtime and Kubernetes before each machine's bootstrap
                          data, for images that lack them.
                        properties:
                          checksums:
                            additionalProperties:
                              pattern: ^[0-9a-f]{64}$
                              type: string
                            description: >-
                              SHA-256 by upstream URL, less https://. Any other file is held to the checksum
                              that is published beside it.
                            type: object
                          debs:
                            description: More packages for Debian and Ubuntu.
                            items:
                              type: string
                            type: array
                          imageRepository:
                            description: Where the pause image is, as REGISTRY/NAMESPACE. Give kubeadm the same.
                            type: string
                          keepRuntime:
                            description: Leaves the host's own container runtime and its configuration as they are.
                            type: boolean
                          mirror:
                            description: >-
                              A file server that has each download under its upstream name, as
                              MIRROR/dl.k8s.io/... and MIRROR/github.com/...
                            pattern: ^https?://[^\s@]+$
                            type: string
                          proxy:
                            description: For packages, downloads and images.
                            properties:
                              except:
                                description: Names, domains and networks that are reached directly.
                                items:
                                  type: string
                                type: array
                              url:
                                description: Such as http://proxy.example:3128.
                                pattern: ^https?://[^\s@]+$
                                type: string
                            type: object
                          registries:
                            additionalProperties:
                              properties:
                                authority:
                                  description: Its certificate authority, in PEM.
                                  type: string
                                insecure:
                                  description: Its certificate is not checked.
                                  type: boolean
                                mirrors:
                                  description: Tried in order, before the registry itself.
                                  items:
                                    description: Such as https://mirror.example.
                                    pattern: ^https?://[^\s@]+$
                                    type: string
                                  type: array
                                plainHTTP:
                                  description: It is reached without TLS.
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      description: A Secret with username and password.
                                      type: string
                                  required:
                                  - name
                                  type: object
                              type: object
                            description: By HOST[:PORT], such as docker.io.
                            type: object
                          rpms:
                            description: More packages for the RHEL family.
                            items:
                              type: string
                            type: array
                          versions:
                            properties:
                              cniPlugins:
                                type: string
                              containerd:
                                type: string
                              crictl:
                                description: By default, Kubernetes' minor version.
                                type: string
                              etcd:
                                type: string
                              runc:
                                type: string
                            type: object
                        type: object
                      privileged:
                        default: false
                        description: Makes the containers privileged, and so root on the server.
                        type: boolean
                      secretRef:
                        description: >-
                          A Secret with `server`, and a `token`, a `password`, or `client-crt` and
                          `client-key`. By default, the plugin's.
                        properties:
                          name:
                            description: The Secret's name, in this namespace.
                            type: string
                        required:
                        - name
                        type: object
                      skipProfile:
                        default: false
                        description: Leaves out the profile for Kubernetes nodes, when yours have all that they need.
                        type: boolean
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
    capw.cluster.x-k8s.io/owner: lxd
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: lxdmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: LXDMachine
    listKind: LXDMachineList
    plural: lxdmachines
    shortNames:
    - lm
    singular: lxdmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.state
      name: State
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
        description: A container or virtual machine, whose image has cloud-init.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: A container or virtual machine, whose image has cloud-init.
            properties:
              config:
                additionalProperties:
                  type: string
                default: {}
                description: More instance options.
                type: object
              cpu:
                description: The number of processors.
                minimum: 1
                type: integer
              devices:
                additionalProperties:
                  additionalProperties:
                    type: string
                  type: object
                default: {}
                description: More devices, by name.
                type: object
              disk:
                description: The root disk's size, such as 20GiB.
                pattern: ^[0-9]+[MGT]i?B?$
                type: string
              imageAlias:
                description: The image's alias. {version} stands for the Machine's Kubernetes version.
                type: string
              imageFingerprint:
                description: The image's fingerprint, in place of an alias.
                type: string
              imageProtocol:
                description: "That server's protocol: simplestreams (the default), lxd or incus."
                type: string
              imageServer:
                description: The URL of a server that has the image. By default it is a local one.
                type: string
              instanceType:
                default: container
                enum:
                - container
                - virtual-machine
                type: string
              memory:
                description: Such as 4GiB.
                pattern: ^[0-9]+[MGT]i?B?$
                type: string
              profiles:
                description: Applied in order, after the cluster's own. By default, `default`.
                items:
                  type: string
                type: array
              providerID:
                description: Links the Machine to its Node. The provider writes it.
                maxLength: 512
                minLength: 1
                type: string
              target:
                description: A member of a clustered server, or @GROUP, for a Machine with no failure domain.
                type: string
            type: object
            x-kubernetes-validations:
            - message: "config is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.config) ? has(oldSelf.config) && self.config == oldSelf.config : !has(oldSelf.config)"
            - message: "cpu is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.cpu) ? has(oldSelf.cpu) && self.cpu == oldSelf.cpu : !has(oldSelf.cpu)"
            - message: "devices is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.devices) ? has(oldSelf.devices) && self.devices == oldSelf.devices : !has(oldSelf.devices)"
            - message: "disk is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.disk) ? has(oldSelf.disk) && self.disk == oldSelf.disk : !has(oldSelf.disk)"
            - message: "imageAlias is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.imageAlias) ? has(oldSelf.imageAlias) && self.imageAlias == oldSelf.imageAlias : !has(oldSelf.imageAlias)"
            - message: "imageFingerprint is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.imageFingerprint) ? has(oldSelf.imageFingerprint) && self.imageFingerprint == oldSelf.imageFingerprint : !has(oldSelf.imageFingerprint)"
            - message: "imageProtocol is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.imageProtocol) ? has(oldSelf.imageProtocol) && self.imageProtocol == oldSelf.imageProtocol : !has(oldSelf.imageProtocol)"
            - message: "imageServer is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.imageServer) ? has(oldSelf.imageServer) && self.imageServer == oldSelf.imageServer : !has(oldSelf.imageServer)"
            - message: "instanceType is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.instanceType) ? has(oldSelf.instanceType) && self.instanceType == oldSelf.instanceType : !has(oldSelf.instanceType)"
            - message: "memory is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.memory) ? has(oldSelf.memory) && self.memory == oldSelf.memory : !has(oldSelf.memory)"
            - message: "profiles is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.profiles) ? has(oldSelf.profiles) && self.profiles == oldSelf.profiles : !has(oldSelf.profiles)"
            - message: "target is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.target) ? has(oldSelf.target) && self.target == oldSelf.target : !has(oldSelf.target)"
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
              apiServer:
                description: How fit a control plane machine is to be the endpoint's target.
                enum:
                - Starting
                - Leaving
                - Serving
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
              state:
                description: What the server says of the instance, such as Running.
                type: string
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
    capw.cluster.x-k8s.io/owner: lxd
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: lxdmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: LXDMachineTemplate
    listKind: LXDMachineTemplateList
    plural: lxdmachinetemplates
    singular: lxdmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind LXDMachine.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind LXDMachine.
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
                    description: A container or virtual machine, whose image has cloud-init.
                    properties:
                      config:
                        additionalProperties:
                          type: string
                        default: {}
                        description: More instance options.
                        type: object
                      cpu:
                        description: The number of processors.
                        minimum: 1
                        type: integer
                      devices:
                        additionalProperties:
                          additionalProperties:
                            type: string
                          type: object
                        default: {}
                        description: More devices, by name.
                        type: object
                      disk:
                        description: The root disk's size, such as 20GiB.
                        pattern: ^[0-9]+[MGT]i?B?$
                        type: string
                      imageAlias:
                        description: The image's alias. {version} stands for the Machine's Kubernetes version.
                        type: string
                      imageFingerprint:
                        description: The image's fingerprint, in place of an alias.
                        type: string
                      imageProtocol:
                        description: "That server's protocol: simplestreams (the default), lxd or incus."
                        type: string
                      imageServer:
                        description: The URL of a server that has the image. By default it is a local one.
                        type: string
                      instanceType:
                        default: container
                        enum:
                        - container
                        - virtual-machine
                        type: string
                      memory:
                        description: Such as 4GiB.
                        pattern: ^[0-9]+[MGT]i?B?$
                        type: string
                      profiles:
                        description: Applied in order, after the cluster's own. By default, `default`.
                        items:
                          type: string
                        type: array
                      providerID:
                        description: Links the Machine to its Node. The provider writes it.
                        maxLength: 512
                        minLength: 1
                        type: string
                      target:
                        description: A member of a clustered server, or @GROUP, for a Machine with no failure domain.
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
    capw.cluster.x-k8s.io/owner: lxd
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: lxdmachinepools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: LXDMachinePool
    listKind: LXDMachinePoolList
    plural: lxdmachinepools
    singular: lxdmachinepool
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
        description: A pool of machines of kind LXDMachine, for a MachinePool.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: A pool of machines of kind LXDMachine, for a MachinePool.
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
                  config:
                    additionalProperties:
                      type: string
                    default: {}
                    description: More instance options.
                    type: object
                  cpu:
                    description: The number of processors.
                    minimum: 1
                    type: integer
                  devices:
                    additionalProperties:
                      additionalProperties:
                        type: string
                      type: object
                    default: {}
                    description: More devices, by name.
                    type: object
                  disk:
                    description: The root disk's size, such as 20GiB.
                    pattern: ^[0-9]+[MGT]i?B?$
                    type: string
                  imageAlias:
                    description: The image's alias. {version} stands for the Machine's Kubernetes version.
                    type: string
                  imageFingerprint:
                    description: The image's fingerprint, in place of an alias.
                    type: string
                  imageProtocol:
                    description: "That server's protocol: simplestreams (the default), lxd or incus."
                    type: string
                  imageServer:
                    description: The URL of a server that has the image. By default it is a local one.
                    type: string
                  instanceType:
                    default: container
                    enum:
                    - container
                    - virtual-machine
                    type: string
                  memory:
                    description: Such as 4GiB.
                    pattern: ^[0-9]+[MGT]i?B?$
                    type: string
                  profiles:
                    description: Applied in order, after the cluster's own. By default, `default`.
                    items:
                      type: string
                    type: array
                  target:
                    description: A member of a clustered server, or @GROUP, for a Machine with no failure domain.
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
    capw.cluster.x-k8s.io/owner: lxd
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: lxdmachinepooltemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: LXDMachinePoolTemplate
    listKind: LXDMachinePoolTemplateList
    plural: lxdmachinepooltemplates
    singular: lxdmachinepooltemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind LXDMachinePool.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind LXDMachinePool.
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
                    description: A pool of machines of kind LXDMachine, for a MachinePool.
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
                          config:
                            additionalProperties:
                              type: string
                            default: {}
                            description: More instance options.
                            type: object
                          cpu:
                            description: The number of processors.
                            minimum: 1
                            type: integer
                          devices:
                            additionalProperties:
                              additionalProperties:
                                type: string
                              type: object
                            default: {}
                            description: More devices, by name.
                            type: object
                          disk:
                            description: The root disk's size, such as 20GiB.
                            pattern: ^[0-9]+[MGT]i?B?$
                            type: string
                          imageAlias:
                            description: The image's alias. {version} stands for the Machine's Kubernetes version.
                            type: string
                          imageFingerprint:
                            description: The image's fingerprint, in place of an alias.
                            type: string
                          imageProtocol:
                            description: "That server's protocol: simplestreams (the default), lxd or incus."
                            type: string
                          imageServer:
                            description: The URL of a server that has the image. By default it is a local one.
                            type: string
                          instanceType:
                            default: container
                            enum:
                            - container
                            - virtual-machine
                            type: string
                          memory:
                            description: Such as 4GiB.
                            pattern: ^[0-9]+[MGT]i?B?$
                            type: string
                          profiles:
                            description: Applied in order, after the cluster's own. By default, `default`.
                            items:
                              type: string
                            type: array
                          target:
                            description: A member of a clustered server, or @GROUP, for a Machine with no failure domain.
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
