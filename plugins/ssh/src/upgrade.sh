# shellcheck shell=sh disable=SC2034,SC2154 # it continues the preparation program, which has installed the new programs
as_node() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s "$@"; }
patiently() {
  deadline=$(($(date +%s) + 300))
  until "$@"; do
    [ "$(date +%s)" -lt $deadline ] || return 1
    sleep 2
  done
}

# A kubelet may evict its own Pods, and may not read the DaemonSets that `kubectl drain` asks for.
drained() {
  # shellcheck disable=SC2016
  pods=$(as_node get pods -A --field-selector "spec.nodeName=$node,status.phase!=Succeeded,status.phase!=Failed" -o jsonpath='{range .items[*]}{.metadata.namespace} {.metadata.name} {.metadata.ownerReferences[0].kind}{"\n"}{end}') || return
  pods=$(echo "$pods" | grep -vE ' (DaemonSet|Node)$' | grep .) || return 0
  echo "$pods" | while read -r namespace pod _; do
    echo "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$pod\"}}" |
      as_node create --raw "/api/v1/namespaces/$namespace/pods/$pod/eviction" -f - >/dev/null || :
  done
  return 1
}

is_back() {
  [ "$(as_node get node "$node" -o jsonpath='{.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status}')" = "v$kubernetes True" ]
}

step="upgrading with kubeadm"
node=$(as_node auth whoami -o jsonpath='{.status.userInfo.username}')
node=${node#system:node:} ours=$CAPW_STATE/cordoned
set --
[ ! -d /etc/kubernetes/patches ] || set -- --patches /etc/kubernetes/patches
kubeadm upgrade node "$@"

step="draining the Node"
# A Node that its operator has cordoned stays so.
[ "$(as_node get node "$node" -o jsonpath='{.spec.unschedulable}')" = true ] || touch "$ours"
patiently as_node cordon "$node"
patiently drained

step="restarting the kubelet"
systemctl restart kubelet.service
patiently is_back
[ ! -e "$ours" ] || patiently as_node uncordon "$node"
rm -f "$ours"
