# shellcheck shell=sh
# MARK CHECKS ADDRESS. A mark that is not empty is put on the host, if it is vacant and the checks print nothing.
set -e
owner=$CAPW_STATE/owner
findings=$([ -e "$owner" ] || eval "$2")
[ -z "$findings" ] || echo "$findings" | sed 's/^/finding=/'
if [ -e /etc/kubernetes/kubelet.conf ]; then
  echo node=yes
elif [ -n "$1" ] && [ ! -e "$owner" ] && [ -z "$findings" ]; then
  (umask 077; mkdir -p "$CAPW_STATE")
  printf '%s\n' "$1" >"$owner.$$"
  sync "$owner.$$"
  # A link appears whole, and of two at once only one is made.
  ln "$owner.$$" "$owner" || [ -e "$owner" ]
  rm "$owner.$$"
  sync "$CAPW_STATE"
fi
show() { [ ! -s "$2" ] || { read -r line <"$2" && echo "$1=$line"; }; }
show mark "$owner"
show version "$CAPW_STATE/version"
show endpoint "$CAPW_STATE/endpoint"
for started in "$CAPW_STATE"/runs/*_ssh_*/started; do
  run=${started%/*} status=
  [ ! -s "$run/status" ] || read -r status <"$run/status"
  [ ! -e "$started" ] || echo "run=${run##*/} $status"
done
[ ! -s /etc/machine-id ] || echo "id=$(sha256sum </etc/machine-id | cut -c -16)"
case " $(hostname -I 2>/dev/null) " in *" $3 "*) echo own=yes ;; esac
echo "hostname=$(uname -n)"
echo "machine=$(uname -m)"
echo "cpus=$(nproc)"
while read -r name kibibytes _; do
  [ "$name" != MemTotal: ] || { echo "memory=$((kibibytes / 1024))"; break; }
done </proc/meminfo
# shellcheck source=/dev/null
[ ! -r /etc/os-release ] || (. /etc/os-release; echo "os=$PRETTY_NAME")
