# A cluster of the ClusterClass lxd.
# LXD_IMAGE is the alias of an image with cloud-init and kubeadm, in which {version} stands for a Machine's version.
# LXD_SECRET names the Secret with the server and its login. Without it, the plugin's default server is used.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=10.244.0.0/16}"]
  topology:
    classRef:
      name: lxd
    version: ${KUBERNETES_VERSION}
    variables:
      - {name: image, value: "${LXD_IMAGE}"}
      - name: secret
        value: ${LXD_SECRET:=""}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - class: worker
          name: md-0
          replicas: ${WORKER_MACHINE_COUNT}
