# shellcheck shell=sh
# Takes back what the bootstrap data and this plugin have set up. The software that preparation installed stays.
[ ! -e "$CAPW_STATE/undo" ] || sh "$CAPW_STATE/undo" || exit
for unit in /etc/systemd/system/capw-endpoint.service /etc/systemd/system/capw-etcd.service; do
  [ -e $unit ] || continue
  systemctl -q disable --now "${unit##*/}" || exit
  case $unit in *etcd*) rm -rf /var/lib/etcd/member /etc/capw/etcd || exit ;; esac
  rm $unit
done
if [ -e "$CAPW_STATE/endpoint" ]; then
  others=$(grep -v ' # capw$' /etc/hosts) && echo "$others" >/etc/hosts
  rm -rf /etc/capw/endpoint "$CAPW_STATE/endpoint"
fi
# The next cluster's network comes as an add-on, and would meet this one's.
if [ -e "$CAPW_STATE/version" ]; then
  rm -rf /etc/cni/net.d/* /var/lib/cni "$CAPW_STATE/cordoned"
  for link in cni0 flannel.1 vxlan.calico cilium_host cilium_vxlan kube-ipvs0; do ip link delete $link 2>/dev/null || :; done
fi
