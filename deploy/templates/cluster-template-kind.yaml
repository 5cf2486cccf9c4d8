# A whole cluster of containers, with the image's network plugin and storage.
# KIND_SECRET names the Secret with the engine. Without it, the plugin's default engine is used.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: KindCluster, name: "${CLUSTER_NAME}"}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KindControlPlane, name: "${CLUSTER_NAME}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KindCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  secretRef:
    name: ${KIND_SECRET:=""}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: KindControlPlane
metadata:
  name: ${CLUSTER_NAME}
spec:
  version: ${KUBERNETES_VERSION}
  controlPlanes: ${CONTROL_PLANE_MACHINE_COUNT}
  workers: ${WORKER_MACHINE_COUNT}
