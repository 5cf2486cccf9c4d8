#!/bin/bash
# Inside the lab: what a user does to get a cluster from the ssh plugin.
. "$(dirname "$0")/lib.sh"
show() { printf '\n$ %s\n' "$*" >&2; "$@"; }

show capw plugin pack "$CAPW_ROOT/dist/plugins/ssh.wasm" --grant ssh://10.79.0.0/24 | kubectl apply -f -
retry 30 kubectl wait --for=condition=Ready providerplugin/ssh
show kubectl get providerplugins

show kubectl create secret generic hosts --from-file=ssh-privatekey="$STATE/id"
show kubectl label secret hosts use.capw.cluster.x-k8s.io/ssh=true
for host in 2:control-plane 3:worker 4:worker; do
  kubectl apply -f - <<END
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: SSHHost
metadata: {name: host${host%:*}, labels: {role: ${host#*:}}}
spec: {address: 10.79.0.${host%:*}, user: lab, secretRef: {name: hosts}}
END
done

export SSH_CONTROL_PLANE_ENDPOINT=10.79.0.2
show clusterctl generate cluster demo --from "$CAPW_ROOT/deploy/templates/cluster-template-ssh.yaml" \
  --kubernetes-version "v$K8S_VERSION" --worker-machine-count 1 | kubectl apply -f -

printf '\nWaiting for kubeadm on both hosts.\n'
ready=0 shown=
until ((ready == 2)); do
  ((SECONDS < 600)) || { clusterctl describe cluster demo --show-conditions all; exit 1; }
  sleep 2
  now=$(kubectl get sshmachines --no-headers --ignore-not-found \
    -o 'custom-columns=:.metadata.name,:.status.host,:.status.conditions[0].reason' | sed 's/<none>/-/g')
  [[ $now == "$shown" ]] || printf '%s\n' "$now" | sed "s/^/$(printf '%4s' $SECONDS) s  /"
  shown=$now
  ready=$(kubectl get machines -o 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}' | tr ' ' '\n' | grep -c True || :)
done
kubectl wait --for=condition=Available --timeout=2m cluster/demo >/dev/null

show kubectl get sshhosts
show clusterctl describe cluster demo
(umask 077 && clusterctl get kubeconfig demo >~/demo.kubeconfig)
show kubectl --kubeconfig ~/demo.kubeconfig get nodes -o wide
