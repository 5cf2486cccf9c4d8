apiVersion: apps/v1
kind: Deployment
metadata:
  name: capw
  namespace: capw-system
spec:
  replicas: 2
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
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: capw}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      containers:
        - name: manager
          image: localhost/capw:v0.1.0
          args:
            - run
            - --plugin-namespace=$(POD_NAMESPACE)
            - --log-format=json
            - --listen=$(LISTEN)
            - --hooks-url=https://capw.$(POD_NAMESPACE).svc:9443
          env:
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            # For an IPv6-only cluster, "[::]:9443".
            - {name: LISTEN, value: "0.0.0.0:9443"}
            - {name: XDG_CACHE_HOME, value: /tmp}
          ports:
            - {name: https, containerPort: 9443}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 5
          # See docs/performance.md. The limit leaves room for the plugins' memory budget, and for compiling one.
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: compiled, mountPath: /tmp}
      volumes:
        - {name: compiled, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: capw
  namespace: capw-system
  labels: {app.kubernetes.io/name: capw}
spec:
  selector: {app.kubernetes.io/name: capw}
  ports:
    - {name: https, port: 9443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: capw
  namespace: capw-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: capw}
