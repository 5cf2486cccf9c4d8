apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: ansible
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  name: ansibleprofiles.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AnsibleProfile
    listKind: AnsibleProfileList
    plural: ansibleprofiles
    singular: ansibleprofile
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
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
          Says where a distribution's playbooks are, and which of them does what. Its
          variables are Jinja over those named capw_*.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: >-
              Says where a distribution's playbooks are, and which of them does what. Its
              variables are Jinja over those named capw_*.
            properties:
              files:
                additionalProperties:
                  type: string
                default: {}
                description: >-
                  Playbooks and what they include, by file name. A step finds these before those
                  in the folder.
                type: object
              git:
                description: A repository to fetch them from.
                properties:
                  ref:
                    description: A commit, a tag or a branch.
                    type: string
                  url:
                    type: string
                required:
                - url
                - ref
                type: object
              groups:
                properties:
                  all:
                    default: []
                    description: These hold every host.
                    items:
                      type: string
                    type: array
                  controlPlane:
                    description: These hold exactly the control plane's hosts, oldest first.
                    items:
                      type: string
                    type: array
                  worker:
                    items:
                      type: string
                    type: array
                required:
                - controlPlane
                - worker
                type: object
              hostVars:
                default: {}
                description: For each host, unless the inventory says otherwise.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              image:
                description: The Job's image, which has Ansible and an SSH client.
                type: string
              kubeconfig:
                description: Where a control plane host has an administrator's kubeconfig.
                type: string
              path:
                description: >-
                  The folder of the playbooks, in the image, on the control node, or within the
                  git repository.
                type: string
              steps:
                description: Each is a list of playbooks, which run one after another in one place.
                properties:
                  addControlPlane:
                    items:
                      properties:
                        ifReachable:
                          default: false
                          description: Skips it if a host that is to be removed cannot be reached.
                          type: boolean
                        limit:
                          description: Runs it only on the hosts that the step is about, or only on the others.
                          enum:
                          - Targets
                          - Others
                          type: string
                        playbook:
                          type: string
                        vars:
                          default: {}
                          description: More extra variables.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - playbook
                      type: object
                    type: array
                  addWorkers:
                    items:
                      properties:
                        ifReachable:
                          default: false
                          description: Skips it if a host that is to be removed cannot be reached.
                          type: boolean
                        limit:
                          description: Runs it only on the hosts that the step is about, or only on the others.
                          enum:
                          - Targets
                          - Others
                          type: string
                        playbook:
                          type: string
                        vars:
                          default: {}
                          description: More extra variables.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - playbook
                      type: object
                    type: array
                  create:
                    items:
                      properties:
                        ifReachable:
                          default: false
                          description: Skips it if a host that is to be removed cannot be reached.
                          type: boolean
                        limit:
                          description: Runs it only on the hosts that the step is about, or only on the others.
                          enum:
                          - Targets
                          - Others
                          type: string
                        playbook:
                          type: string
                        vars:
                          default: {}
                          description: More extra variables.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - playbook
                      type: object
                    type: array
                  promote:
                    description: >-
                      Runs before `remove` when the first control plane host leaves, which is then
                      listed last.
                    items:
                      properties:
                        ifReachable:
                          default: false
                          description: Skips it if a host that is to be removed cannot be reached.
                          type: boolean
                        limit:
                          description: Runs it only on the hosts that the step is about, or only on the others.
                          enum:
                          - Targets
                          - Others
                          type: string
                        playbook:
                          type: string
                        vars:
                          default: {}
                          description: More extra variables.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - playbook
                      type: object
                    type: array
                  remove:
                    items:
                      properties:
                        ifReachable:
                          default: false
                          description: Skips it if a host that is to be removed cannot be reached.
                          type: boolean
                        limit:
                          description: Runs it only on the hosts that the step is about, or only on the others.
                          enum:
                          - Targets
                          - Others
                          type: string
                        playbook:
                          type: string
                        vars:
                          default: {}
                          description: More extra variables.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - playbook
                      type: object
                    type: array
                  reset:
                    items:
                      properties:
                        ifReachable:
                          default: false
                          description: Skips it if a host that is to be removed cannot be reached.
                          type: boolean
                        limit:
                          description: Runs it only on the hosts that the step is about, or only on the others.
                          enum:
                          - Targets
                          - Others
                          type: string
                        playbook:
                          type: string
                        vars:
                          default: {}
                          description: More extra variables.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - playbook
                      type: object
                    type: array
                  upgrade:
                    items:
                      properties:
                        ifReachable:
                          default: false
                          description: Skips it if a host that is to be removed cannot be reached.
                          type: boolean
                        limit:
                          description: Runs it only on the hosts that the step is about, or only on the others.
                          enum:
                          - Targets
                          - Others
                          type: string
                        playbook:
                          type: string
                        vars:
                          default: {}
                          description: More extra variables.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - playbook
                      type: object
                    type: array
                required:
                - create
                - addControlPlane
                - addWorkers
                - remove
                - upgrade
                - reset
                type: object
              vars:
                default: {}
                description: Extra variables, which win over all others.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - groups
            - steps
            - kubeconfig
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
    capw.cluster.x-k8s.io/owner: ansible
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: ansibleconfigs.bootstrap.cluster.x-k8s.io
spec:
  group: bootstrap.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AnsibleConfig
    listKind: AnsibleConfigList
    plural: ansibleconfigs
    singular: ansibleconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.host
      name: Host
      type: string
    - jsonPath: .status.version
      name: Version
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
        description: Makes a Machine a member of its cluster's AnsibleControlPlane.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: Makes a Machine a member of its cluster's AnsibleControlPlane.
            properties:
              groups:
                default: []
                description: More groups for its host.
                items:
                  type: string
                type: array
              vars:
                default: {}
                description: Its host's variables.
                type: object
                x-kubernetes-preserve-unknown-fields: true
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
              dataSecretName:
                type: string
              host:
                description: Its name in the inventory.
                type: string
              initialization:
                properties:
                  dataSecretCreated:
                    type: boolean
                type: object
              version:
                description: The Kubernetes version that the control plane has installed on it.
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
    capw.cluster.x-k8s.io/owner: ansible
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: ansibleconfigtemplates.bootstrap.cluster.x-k8s.io
spec:
  group: bootstrap.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AnsibleConfigTemplate
    listKind: AnsibleConfigTemplateList
    plural: ansibleconfigtemplates
    singular: ansibleconfigtemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind AnsibleConfig.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind AnsibleConfig.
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
                    description: Makes a Machine a member of its cluster's AnsibleControlPlane.
                    properties:
                      groups:
                        default: []
                        description: More groups for its host.
                        items:
                          type: string
                        type: array
                      vars:
                        default: {}
                        description: Its host's variables.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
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
    capw.cluster.x-k8s.io/owner: ansible
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: ansiblecontrolplanes.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AnsibleControlPlane
    listKind: AnsibleControlPlaneList
    plural: ansiblecontrolplanes
    shortNames:
    - acp
    singular: ansiblecontrolplane
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .spec.profile
      name: Profile
      type: string
    - jsonPath: .spec.replicas
      name: Desired
      type: string
    - jsonPath: .status.availableReplicas
      name: Available
      type: string
    - jsonPath: .status.version
      name: Version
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
        description: A cluster that playbooks install, scale and upgrade in place, workers included.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A cluster that playbooks install, scale and upgrade in place, workers included.
            properties:
              configSpec:
                description: For the control plane's own Machines. A change replaces them.
                properties:
                  groups:
                    default: []
                    description: More groups for its host.
                    items:
                      type: string
                    type: array
                  vars:
                    default: {}
                    description: Its host's variables.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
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
              inventory:
                default: {}
                description: >-
                  Groups and variables, as in Ansible's YAML inventories. A host in it counts
                  while a Machine has its name or address.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              machineTemplate:
                description: >-
                  A change of infrastructureRef replaces the Machines. The rest reaches them as
                  they are.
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
                    properties:
                      deletion:
                        properties:
                          nodeDeletionTimeoutSeconds:
                            format: int32
                            minimum: 0
                            type: integer
                          nodeDrainTimeoutSeconds:
                            format: int32
                            minimum: 0
                            type: integer
                          nodeVolumeDetachTimeoutSeconds:
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                      infrastructureRef:
                        properties:
                          apiGroup:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                        required:
                        - apiGroup
                        - kind
                        - name
                        type: object
                      minReadySeconds:
                        format: int32
                        minimum: 0
                        type: integer
                      readinessGates:
                        items:
                          properties:
                            conditionType:
                              type: string
                            polarity:
                              type: string
                          type: object
                        type: array
                      taints:
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            propagation:
                              type: string
                            value:
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
              profile:
                description: The name of an AnsibleProfile in this namespace.
                type: string
              replicas:
                default: 1
                format: int32
                maximum: 99
                minimum: 1
                type: integer
              rollout:
                properties:
                  after:
                    description: From then on, older Machines are replaced.
                    format: date-time
                    type: string
                type: object
              runner:
                default: {}
                properties:
                  attempts:
                    description: How often a step is tried. By default, 3.
                    maximum: 10
                    minimum: 1
                    type: integer
                  controlNode:
                    description: A host with Ansible, on which the runs happen in place of Jobs.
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
                  image:
                    description: In place of the profile's.
                    type: string
                  timeoutSeconds:
                    description: For one run. By default, 7200.
                    minimum: 1
                    type: integer
                type: object
              ssh:
                default: {}
                properties:
                  jumpHost:
                    description: >-
                      A host through which they are reached. Its Secret needs a key with no
                      passphrase.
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
                    description: Of the Machines' sshd. By default, 22.
                    maximum: 65535
                    minimum: 0
                    type: integer
                type: object
              version:
                description: Of Kubernetes, such as v1.34.3.
                maxLength: 256
                pattern: ^v[0-9]+\.[0-9]+\.[0-9]+
                type: string
            required:
            - profile
            type: object
          status:
            properties:
              availableReplicas:
                format: int32
                type: integer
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
              log:
                description: Where the last run's whole log can be had.
                type: string
              readyReplicas:
                format: int32
                type: integer
              replicas:
                format: int32
                type: integer
              selector:
                type: string
              upToDateReplicas:
                format: int32
                type: integer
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
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    capw.cluster.x-k8s.io/owner: ansible
    cluster.x-k8s.io/provider: infrastructure-wasm
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  name: ansiblecontrolplanetemplates.controlplane.cluster.x-k8s.io
spec:
  group: controlplane.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AnsibleControlPlaneTemplate
    listKind: AnsibleControlPlaneTemplateList
    plural: ansiblecontrolplanetemplates
    singular: ansiblecontrolplanetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A template for objects of kind AnsibleControlPlane.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A template for objects of kind AnsibleControlPlane.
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
                    description: A cluster that playbooks install, scale and upgrade in place, workers included.
                    properties:
                      configSpec:
                        description: For the control plane's own Machines. A change replaces them.
                        properties:
                          groups:
                            default: []
                            description: More groups for its host.
                            items:
                              type: string
                            type: array
                          vars:
                            default: {}
                            description: Its host's variables.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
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
                      inventory:
                        default: {}
                        description: >-
                          Groups and variables, as in Ansible's YAML inventories. A host in it counts
                          while a Machine has its name or address.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      machineTemplate:
                        description: >-
                          A change of infrastructureRef replaces the Machines. The rest reaches them as
                          they are.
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
                            properties:
                              deletion:
                                properties:
                                  nodeDeletionTimeoutSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeDrainTimeoutSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                  nodeVolumeDetachTimeoutSeconds:
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                              infrastructureRef:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - apiGroup
                                - kind
                                - name
                                type: object
                              minReadySeconds:
                                format: int32
                                minimum: 0
                                type: integer
                              readinessGates:
                                items:
                                  properties:
                                    conditionType:
                                      type: string
                                    polarity:
                                      type: string
                                  type: object
                                type: array
                              taints:
                                items:
                                  properties:
                                    effect:
                                      type: string
                                    key:
                                      type: string
                                    propagation:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                type: array
                            type: object
                        type: object
                      profile:
                        description: The name of an AnsibleProfile in this namespace.
                        type: string
                      replicas:
                        default: 1
                        format: int32
                        maximum: 99
                        minimum: 1
                        type: integer
                      rollout:
                        properties:
                          after:
                            description: From then on, older Machines are replaced.
                            format: date-time
                            type: string
                        type: object
                      runner:
                        default: {}
                        properties:
                          attempts:
                            description: How often a step is tried. By default, 3.
                            maximum: 10
                            minimum: 1
                            type: integer
                          controlNode:
                            description: A host with Ansible, on which the runs happen in place of Jobs.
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
                          image:
                            description: In place of the profile's.
                            type: string
                          timeoutSeconds:
                            description: For one run. By default, 7200.
                            minimum: 1
                            type: integer
                        type: object
                      ssh:
                        default: {}
                        properties:
                          jumpHost:
                            description: >-
                              A host through which they are reached. Its Secret needs a key with no
                              passphrase.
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
                            description: Of the Machines' sshd. By default, 22.
                            maximum: 65535
                            minimum: 0
                            type: integer
                        type: object
                      version:
                        description: Of Kubernetes, such as v1.34.3.
                        maxLength: 256
                        pattern: ^v[0-9]+\.[0-9]+\.[0-9]+
                        type: string
                    required:
                    - profile
                    type: object
                required:
                - spec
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
