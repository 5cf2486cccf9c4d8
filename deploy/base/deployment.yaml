apiVersion: apps/v1
kind: Deployment
metadata:
  name: capw
  namespace: capw-system
spec:
  # There is no leader election, so two must never run at once.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: capw}
  template:
    metadata:
      labels: {app.kubernetes.io/name: capw}
    spec:
      serviceAccountName: capw
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          # Set this to an image of yours that has glibc, and dist/capw as its entry point.
          image: capw
          args: [run]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: compiled, mountPath: /tmp}
      volumes:
        - {name: compiled, emptyDir: {}}
