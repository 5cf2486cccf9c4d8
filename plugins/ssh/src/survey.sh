# shellcheck shell=sh
# $1, if not empty, is a mark to put on the host if it is vacant.
set -e
owner=$CAPW_STATE/owner
if [ -e /etc/kubernetes/kubelet.conf ]; then
  echo node=yes
elif [ -n "$1" ] && [ ! -e "$owner" ]; then
  (umask 077; mkdir -p "$CAPW_STATE")
  printf '%s\n' "$1" >"$owner.$$"
  sync "$owner.$$"
  # A link appears whole, and of two at once only one is made.
  ln "$owner.$$" "$owner" || [ -e "$owner" ]
  rm "$owner.$$"
  sync "$CAPW_STATE"
fi
[ ! -e "$owner" ] || echo "mark=$(cat "$owner")"
echo "hostname=$(uname -n)"
echo "machine=$(uname -m)"
echo "cpus=$(nproc)"
while read -r name kibibytes _; do
  [ "$name" != MemTotal: ] || { echo "memory=$((kibibytes / 1024))"; break; }
done </proc/meminfo
# shellcheck source=/dev/null
[ ! -r /etc/os-release ] || (. /etc/os-release; echo "os=$PRETTY_NAME")
