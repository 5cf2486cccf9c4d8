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
  # A pool shrinks by deleting Machines, so that their Nodes are drained.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [delete]
  # Plugins bring their kinds at run time, so these cannot be listed.
  - apiGroups: [infrastructure.cluster.x-k8s.io, controlplane.cluster.x-k8s.io]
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
  # `create` is for a control plane's authority and kubeconfig.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capw-plugins
  namespace: capw-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: capw-plugins}
subjects:
  - {kind: ServiceAccount, name: capw, namespace: capw-system}
