# All that capw may do in the management cluster. Plugins get none of it directly.
apiVersion: v1
kind: Namespace
metadata:
  name: capw-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capw
  namespace: capw-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capw-system-manager
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines, machinepools]
    verbs: [get, list, watch]
  # A control plane makes its Machines and holds back their deletion. A pool shrinks by deleting Machines.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [create, patch, delete]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines/status]
    verbs: [patch]
  # Plugins bring their kinds at run time, so these cannot be listed.
  - apiGroups: [infrastructure.cluster.x-k8s.io, controlplane.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddressclaims]
    verbs: [get, create]
  - apiGroups: [ipam.cluster.x-k8s.io]
    resources: [ipaddresses]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, create, patch]
  - apiGroups: [capw.cluster.x-k8s.io]
    resources: [providerplugins]
    verbs: [get, list, watch, create, update, delete]
  # Only the metadata of labelled Secrets is watched. `patch` adds clusterctl's move label, pins and client certificates.
  # `create` is for bootstrap data, authorities, kubeconfigs and a Job's files.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Only for plugins that are granted an image. Without such a plugin, these three rules can go.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # To see whether another Deployment serves the same objects.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  # To tell who may read the metrics.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # The in-place hooks.
  - apiGroups: [runtime.cluster.x-k8s.io]
    resources: [extensionconfigs]
    verbs: [list]
  - apiGroups: [runtime.cluster.x-k8s.io]
    resources: [extensionconfigs]
    resourceNames: [capw]
    verbs: [create, patch, delete]
  # The API server's own addresses, which plugins must not reach.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    resourceNames: [kubernetes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capw-system-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capw-system-manager}
subjects:
  - {kind: ServiceAccount, name: capw, namespace: capw-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capw-plugins
  namespace: capw-system
rules:
  # It writes only the copy of each plugin's last good version.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capw-plugins
  namespace: capw-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: capw-plugins}
subjects:
  - {kind: ServiceAccount, name: capw, namespace: capw-system}
