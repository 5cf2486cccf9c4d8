# shellcheck shell=sh
# Takes a host out of its cluster, however far it got into one.
if command -v kubeadm >/dev/null; then
  # Cluster API has removed the etcd member already, or the whole cluster is going.
  kubeadm reset --force --skip-phases=remove-etcd-member || exit
fi
for folder in /etc/kubernetes/pki /etc/kubernetes/tmp /run/kubeadm /run/cluster-api /var/lib/etcd; do
  [ ! -d "$folder" ] || find "$folder/" -xdev -mindepth 1 ! -name lost+found -delete || exit
done
# kubeadm leaves kube-proxy's rules, which would send the next cluster's Services to this one's Pods.
for tool in iptables ip6tables; do
  if rules=$($tool-save 2>/dev/null) && printf '%s\n' "$rules" | grep -q KUBE-; then
    printf '%s\n' "$rules" | grep -v KUBE- | $tool-restore || exit
  fi
done
if [ -e /etc/kubernetes/kubelet.conf ]; then
  echo "/etc/kubernetes/kubelet.conf is still there" >&2
  exit 1
fi
