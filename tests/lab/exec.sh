#!/bin/bash
# Usage: exec.sh COMMAND...  Runs it in the lab, in this folder, with a clean environment (no proxy settings).
. "$(dirname "$0")/lib.sh"
pid=$(lab_pid) || { echo "the lab is down: run cargo xtask lab up" >&2; exit 1; }
exec nsenter --target "$pid" --net --mount --pid --uts --ipc env -i --chdir="$PWD" \
  CAPW_IN_LAB=1 CAPW_LAB_DIR="$CAPW_LAB_DIR" CAPW_ROOT="$CAPW_ROOT" HOME="$STATE" TERM="${TERM:-dumb}" \
  KUBECONFIG="$STATE/management/kubeconfig" CLUSTERCTL_DISABLE_VERSIONCHECK=true \
  PATH="$CAPW_ROOT/dist:$BIN:$SCRIPTS/bin:/usr/sbin:/usr/bin:/sbin:/bin" "$@"
