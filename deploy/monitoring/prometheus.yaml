# For the Prometheus operator. Bind the role to Prometheus' service account.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capw-system-metrics-reader
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: capw
  namespace: capw-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: capw}
  endpoints:
    - port: https
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        # The Secret's name ends in a digest of this name.
        serverName: capw.capw-system.svc
        ca:
          secret: {name: capw-server-e8f337b6, key: tls.crt}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capw
  namespace: capw-system
spec:
  groups:
    - name: capw
      rules:
        - alert: CapwHasNoLeader
          expr: max by (job) (capw_leader) == 0 or absent(capw_leader)
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "No replica acts. Its log says what holds the Lease."}
        - alert: CapwPluginNotReady
          expr: min by (plugin) (capw_plugin_ready) == 0
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "See kubectl get providerplugin {{ $labels.plugin }}."}
        - alert: CapwReconcilesFail
          expr: sum by (plugin, kind) (rate(capw_reconcile_errors_total[10m])) / sum by (plugin, kind) (rate(capw_reconciles_total[10m])) > 0.5
          for: 30m
          labels: {severity: warning}
          annotations: {summary: "Most passes over {{ $labels.kind }} objects fail."}
        - alert: CapwQueueIsBackedUp
          expr: min_over_time(capw_queue_depth[15m]) > 0
          labels: {severity: warning}
          annotations: {summary: "Plugin {{ $labels.plugin }} does not keep up. Look at its backend, or raise its concurrency."}
        - alert: CapwPluginIsDenied
          expr: sum by (plugin, capability) (increase(capw_denials_total[15m])) > 0
          labels: {severity: info}
          annotations: {summary: "Plugin {{ $labels.plugin }} was refused {{ $labels.capability }}. See the audit lines."}
        - alert: CapwPluginUsesACore
          expr: sum by (plugin) (rate(capw_guest_cpu_seconds_total[10m])) > 0.5
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "Plugin {{ $labels.plugin }} uses over half a core."}
