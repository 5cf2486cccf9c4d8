# Mounts the node's Docker socket, for the kind plugin. Whoever can use it is root on that node,
# so the plugin still needs the grant `unix:///var/run/docker.sock in NAMESPACE`.
resources: [../../base]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: capw, namespace: capw-system}
      spec:
        template:
          spec:
            securityContext:
              # The socket's group on the node, which `stat -c %g /var/run/docker.sock` prints.
              supplementalGroups: [999]
            containers:
              - name: manager
                volumeMounts:
                  - {name: engine, mountPath: /var/run/docker.sock}
            volumes:
              - name: engine
                hostPath: {path: /var/run/docker.sock, type: Socket}
