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
      type: string
    - jsonPath: .status.architecture
      name: Architecture
      type: string
    - jsonPath: .status.cpus
      name: CPUs
      type: string
    - jsonPath: .status.memoryMiB
      name: Memory MiB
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
        description: A Linux host, which an SSHMachine may claim.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Linux host, which an SSHMachine may claim.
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
              hostname:
                description: The hostname that preparation gives it. By default it keeps its own.
                pattern: ^[a-z0-9]([-.a-z0-9]{0,62}[a-z0-9])?$
                type: string
              internalAddress:
                description: >-
                  The address that its Node reports, if that is not the SSH address. For dual
                  stack, two with a comma between.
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
              maintenance:
                description: While this is true, nothing claims it. A machine that holds it stays.
                type: boolean
              nodeLabels:
                additionalProperties:
                  type: string
                description: For its Node. Bootstrap data has them as ds.meta_data.node_labels.
                type: object
              port:
                default: 22
                description: The SSH port.
                maximum: 65535
                minimum: 1
                type: integer
              roles:
                description: What it may be claimed as. By default, anything.
                items:
                  enum:
                  - control-plane
                  - worker
                  - etcd
                  type: string
                type: array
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
              machineID:
                description: >-
                  The start of a digest of /etc/machine-id, which a host has in common only with
                  its clones.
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
                - Maintenance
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
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: sshhostpools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHHostPool
    listKind: SSHHostPoolList
    plural: sshhostpools
    singular: sshhostpool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.hosts
      name: Hosts
      type: string
    - jsonPath: .status.free
      name: Free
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
        description: Makes SSHHosts that have a login in common.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: Makes SSHHosts that have a login in common.
            properties:
              hosts:
                default: []
                description: Each becomes an SSHHost at once. It needs an address, and may have a name.
                items:
                  description: A Linux host, which an SSHMachine may claim.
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
                    hostname:
                      description: The hostname that preparation gives it. By default it keeps its own.
                      pattern: ^[a-z0-9]([-.a-z0-9]{0,62}[a-z0-9])?$
                      type: string
                    internalAddress:
                      description: >-
                        The address that its Node reports, if that is not the SSH address. For dual
                        stack, two with a comma between.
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
                    labels:
                      additionalProperties:
                        type: string
                      type: object
                    maintenance:
                      description: While this is true, nothing claims it. A machine that holds it stays.
                      type: boolean
                    name:
                      type: string
                    nodeLabels:
                      additionalProperties:
                        type: string
                      description: For its Node. Bootstrap data has them as ds.meta_data.node_labels.
                      type: object
                    port:
                      description: The SSH port.
                      maximum: 65535
                      minimum: 1
                      type: integer
                    roles:
                      description: What it may be claimed as. By default, anything.
                      items:
                        enum:
                        - control-plane
                        - worker
                        - etcd
                        type: string
                      type: array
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
                      description: The user to log in as.
                      type: string
                  required:
                  - address
                  type: object
                type: array
              ranges:
                description: An address becomes an SSHHost only when a machine waits for one.
                items:
                  properties:
                    addresses:
                      description: A CIDR, or FIRST-LAST.
                      type: string
                    descending:
                      description: Takes the highest address first.
                      type: boolean
                    exclude:
                      description: Addresses, CIDRs or ranges.
                      items:
                        type: string
                      type: array
                  required:
                  - addresses
                  type: object
                type: array
              template:
                description: What each host has, unless its own entry says otherwise.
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
                  hostname:
                    description: The hostname that preparation gives it. By default it keeps its own.
                    pattern: ^[a-z0-9]([-.a-z0-9]{0,62}[a-z0-9])?$
                    type: string
                  internalAddress:
                    description: >-
                      The address that its Node reports, if that is not the SSH address. For dual
                      stack, two with a comma between.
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
                  labels:
                    additionalProperties:
                      type: string
                    type: object
                  maintenance:
                    description: While this is true, nothing claims it. A machine that holds it stays.
                    type: boolean
                  nodeLabels:
                    additionalProperties:
                      type: string
                    description: For its Node. Bootstrap data has them as ds.meta_data.node_labels.
                    type: object
                  port:
                    description: The SSH port.
                    maximum: 65535
                    minimum: 1
                    type: integer
                  roles:
                    description: What it may be claimed as. By default, anything.
                    items:
                      enum:
                      - control-plane
                      - worker
                      - etcd
                      type: string
                    type: array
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
                    description: The user to log in as.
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
              free:
                minimum: 0
                type: integer
              hosts:
                description: The SSHHosts that it has made.
                minimum: 0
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
        description: "A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a virtual IP, a control plane host, or a balancer."
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: "A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a virtual IP, a control plane host, or a balancer."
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
              etcd:
                description: >-
                  Runs etcd on hosts of its own, for kubeadm's etcd.external. It needs
                  preparation.
                properties:
                  hosts:
                    description: The SSHHosts' names. Each serves https://INTERNAL_ADDRESS:2379.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 9
                    minItems: 1
                    type: array
                required:
                - hosts
                type: object
              failureDomains:
                description: The SSHHosts' failure domains that the control plane is spread over.
                items:
                  type: string
                type: array
              nodeProxy:
                description: Each node reaches the API servers under a name, through an haproxy of its own.
                properties:
                  name:
                    description: >-
                      Give it also as kubeadm's controlPlaneEndpoint and as its join discovery's
                      apiServerEndpoint.
                    maxLength: 253
                    pattern: ^[a-z0-9][-.a-z0-9]*$
                    type: string
                required:
                - name
                type: object
              preparation:
                description: >-
                  Checks each host, and installs a container runtime and Kubernetes on it.
                  Without this, hosts must have them.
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
              virtualIP:
                description: The control plane hosts hold the endpoint's address in turn, with keepalived.
                properties:
                  interface:
                    description: By default, the one on the address's network.
                    pattern: ^[-_.a-zA-Z0-9]{1,15}$
                    type: string
                  routerID:
                    description: >-
                      VRRP's, which must be its own on that network. By default, the address's last
                      byte.
                    maximum: 255
                    minimum: 1
                    type: integer
                type: object
            type: object
          status:
            properties:
              apiServers:
                description: Where the nodes' proxies lead.
                items:
                  type: string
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
              setbacks:
                additionalProperties:
                  description: It stands while the next attempt runs, so that the condition does not flap.
                  properties:
                    message:
                      type: string
                    reason:
                      type: string
                    retried:
                      description: Whether the next attempt has begun.
                      type: boolean
                  type: object
                description: Why the last attempt to prepare each etcd host failed.
                type: object
            type: object
        type: object
        x-kubernetes-validations:
        - message: give virtualIP or nodeProxy, and not both
          rule: "!has(self.spec.virtualIP) || !has(self.spec.nodeProxy)"
        - message: etcd needs preparation, which may be {}
          rule: "!has(self.spec.etcd) || has(self.spec.preparation)"
        - message: etcd cannot change once the cluster is provisioned
          rule: "!has(oldSelf.status) || !has(oldSelf.status.ready) || (has(self.spec.etcd) ? has(oldSelf.spec.etcd) && self.spec.etcd == oldSelf.spec.etcd : !has(oldSelf.spec.etcd))"
        - message: nodeProxy cannot change once the cluster is provisioned
          rule: "!has(oldSelf.status) || !has(oldSelf.status.ready) || (has(self.spec.nodeProxy) ? has(oldSelf.spec.nodeProxy) && self.spec.nodeProxy == oldSelf.spec.nodeProxy : !has(oldSelf.spec.nodeProxy))"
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
                    description: "A cluster of SSHHosts. Its controlPlaneEndpoint is yours to give: a virtual IP, a control plane host, or a balancer."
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
                      etcd:
                        description: >-
                          Runs etcd on hosts of its own, for kubeadm's etcd.external. It needs
                          preparation.
                        properties:
                          hosts:
                            description: The SSHHosts' names. Each serves https://INTERNAL_ADDRESS:2379.
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 9
                            minItems: 1
                            type: array
                        required:
                        - hosts
                        type: object
                      failureDomains:
                        description: The SSHHosts' failure domains that the control plane is spread over.
                        items:
                          type: string
                        type: array
                      nodeProxy:
                        description: Each node reaches the API servers under a name, through an haproxy of its own.
                        properties:
                          name:
                            description: >-
                              Give it also as kubeadm's controlPlaneEndpoint and as its join discovery's
                              apiServerEndpoint.
                            maxLength: 253
                            pattern: ^[a-z0-9][-.a-z0-9]*$
                            type: string
                        required:
                        - name
                        type: object
                      preparation:
                        description: >-
                          Checks each host, and installs a container runtime and Kubernetes on it.
                          Without this, hosts must have them.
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
                      virtualIP:
                        description: The control plane hosts hold the endpoint's address in turn, with keepalived.
                        properties:
                          interface:
                            description: By default, the one on the address's network.
                            pattern: ^[-_.a-zA-Z0-9]{1,15}$
                            type: string
                          routerID:
                            description: >-
                              VRRP's, which must be its own on that network. By default, the address's last
                              byte.
                            maximum: 255
                            minimum: 1
                            type: integer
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
  annotations:
    capw.cluster.x-k8s.io/in-place: machine.version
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
              hosts:
                description: The names of those that it may claim, of those that the selector matches.
                items:
                  maxLength: 253
                  type: string
                maxItems: 1000
                type: array
              providerID:
                description: Links the Machine to its Node. The provider writes it.
                maxLength: 512
                minLength: 1
                type: string
            type: object
            x-kubernetes-validations:
            - message: "hostSelector is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.hostSelector) ? has(oldSelf.hostSelector) && self.hostSelector == oldSelf.hostSelector : !has(oldSelf.hostSelector)"
            - message: "hosts is immutable: change the template, so that the Machine is replaced"
              rule: "has(self.hosts) ? has(oldSelf.hosts) && self.hosts == oldSelf.hosts : !has(oldSelf.hosts)"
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
                description: Where a control plane machine's API server is, while it serves.
                type: string
              awaits:
                description: The host that it is waiting for, which an SSHHostPool may then make.
                properties:
                  failureDomain:
                    type: string
                  role:
                    enum:
                    - control-plane
                    - worker
                    - etcd
                    type: string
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
              setback:
                description: Why the last attempt at preparation failed.
                properties:
                  message:
                    type: string
                  reason:
                    type: string
                  retried:
                    description: Whether the next attempt has begun.
                    type: boolean
                type: object
              version:
                description: The Kubernetes version that preparation has installed.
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
                      hosts:
                        description: The names of those that it may claim, of those that the selector matches.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 1000
                        type: array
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
    capw.cluster.x-k8s.io/owner: ssh
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: sshmachinepools.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHMachinePool
    listKind: SSHMachinePoolList
    plural: sshmachinepools
    singular: sshmachinepool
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
        description: A pool of machines of kind SSHMachine, for a MachinePool.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: A pool of machines of kind SSHMachine, for a MachinePool.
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
                  hosts:
                    description: The names of those that it may claim, of those that the selector matches.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 1000
                    type: array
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
    capw.cluster.x-k8s.io/owner: ssh
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: sshmachinepooltemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: SSHMachinePoolTemplate
    listKind: SSHMachinePoolTemplateList
    plural: sshmachinepooltemplates
    singular: sshmachinepooltemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind SSHMachinePool.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind SSHMachinePool.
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
                    description: A pool of machines of kind SSHMachine, for a MachinePool.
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
                          hosts:
                            description: The names of those that it may claim, of those that the selector matches.
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 1000
                            type: array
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
