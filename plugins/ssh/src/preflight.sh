# shellcheck shell=sh disable=SC2154 # its variables come before this text
# Prints a line for each thing that would make preparation or kubeadm fail. It changes nothing.
[ "$(id -u)" = 0 ] || echo "commands do not run as root"
[ -d /run/systemd/system ] || echo "it does not run systemd"
# shellcheck source=/dev/null
case " $(. /etc/os-release && echo "$ID ${ID_LIKE:-}") " in
  *" debian "* | *" ubuntu "* | *" rhel "* | *" fedora "* | *" centos "*) ;;
  *) echo "its OS is of neither the Debian nor the RHEL family" ;;
esac
case $(uname -m) in x86_64 | aarch64) ;; *) echo "its architecture is neither amd64 nor arm64" ;; esac
[ "$(nproc)" -ge "$cpus" ] || echo "it has fewer than $cpus CPUs"
[ "$(awk '$1 == "MemTotal:" {print $2}' /proc/meminfo)" -ge $((memory * 1024)) ] || echo "it has less than $memory MiB of memory"
for port in $ports; do
  ! grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$port") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6 || echo "port $port is in use"
done
skew=$(($(date +%s) - now))
[ "${skew#-}" -le 90 ] || echo "its clock is more than 90 s off"
for trace in /etc/kubernetes/kubelet.conf /etc/kubernetes/manifests/*.yaml /var/lib/etcd/member /var/lib/rancher/k3s /var/lib/rancher/rke2 /var/lib/k0s; do
  [ ! -e "$trace" ] || echo "it has $trace, of another cluster"
done
