#!/bin/bash
# Creates the empty lab: network, mount, PID, UTS and IPC namespaces with one bridge and no route out.
# Every lab process descends from one init, so ending that init ends the whole lab.
. "$(dirname "$0")/lib.sh"

if [[ ${1:-} == --inside ]]; then
  hostname lab
  mount --bind /dev/null /etc/resolv.conf
  mount -t tmpfs -o mode=755 tmpfs /run
  ip -batch - <<END
link set lo up
link add lab0 address 02:00:0a:4f:00:01 type bridge
address add 10.79.0.1/24 dev lab0
address add fd79::1/64 dev lab0 nodad
link set lab0 up
END
  touch "$STATE/ready"
  exec tini -- sleep infinity
fi

"$SCRIPTS/down.sh"
rm -rf --one-file-system "$STATE"
mkdir -p "$STATE"
ssh-keygen -q -t ed25519 -N '' -C lab -f "$STATE/id"

# The nodes' cgroups go below these, one line for each hierarchy: its controllers, then its folder.
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
  # Only a cgroup without processes can hand controllers down, so this one cannot be below the caller's.
  dir=/sys/fs/cgroup/capw-lab-$$
  mkdir "$dir"
  echo ":$dir" >"$STATE/cgroups"
  for parent in /sys/fs/cgroup "$dir"; do
    sed -E 's/\S+/+&/g' "$parent/cgroup.controllers" >"$parent/cgroup.subtree_control"
  done
else
  while IFS=: read -r _ controllers path; do
    folder=${controllers#name=}
    parent=/sys/fs/cgroup/${folder:-unified}${path%/}
    dir=$parent/capw-lab-$$
    mkdir "$dir"
    echo "$controllers:$dir" >>"$STATE/cgroups"
    if [[ $controllers == cpuset ]]; then
      for file in cpuset.{cpus,mems}; do cat "$parent/$file" >"$dir/$file"; done
      echo 1 >"$dir/cgroup.clone_children"
    fi
  done </proc/self/cgroup
fi

setsid unshare --net --mount --pid --uts --ipc --fork --mount-proc \
  env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin CAPW_LAB_DIR="$CAPW_LAB_DIR" CAPW_LAB_INIT="$STATE" "$SCRIPTS/up.sh" --inside \
  </dev/null >"$STATE/init.log" 2>&1 &
retry 10 test -e "$STATE/ready" || { cat "$STATE/init.log" >&2; exit 1; }
pgrep -P $! >"$STATE/pid"
