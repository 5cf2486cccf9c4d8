#!/bin/bash
# Ends the lab's init, with which the kernel ends all else in the lab, and removes its cgroups.
. "$(dirname "$0")/lib.sh"
if pid=$(lab_pid); then
  kill -KILL "$pid"
  retry 120 has_ended "$pid" .
fi
if [[ -e $STATE/cgroups ]]; then
  while IFS=: read -r _ dir; do remove_cgroup "$dir"; done <"$STATE/cgroups"
  rm "$STATE/cgroups"
fi
