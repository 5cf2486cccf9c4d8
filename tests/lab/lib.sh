# shellcheck shell=bash disable=SC2034
# Settings and functions that the lab's scripts share.
set -euo pipefail
: "${CAPW_LAB_DIR:?run the lab through cargo xtask}"
K8S_VERSION=1.34.3
SCRIPTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
BIN=$CAPW_LAB_DIR/bin
ROOTFS=$CAPW_LAB_DIR/rootfs
ENGINE=$CAPW_LAB_DIR/engine # the filesystem of a host that runs LXD, Incus or Docker
IMAGES=$CAPW_LAB_DIR/images # their images, at /images there
FILES=$CAPW_LAB_DIR/files # what the lab's file server has, laid out as a mirror of the upstream sites
REGISTRY=$CAPW_LAB_DIR/registry # the storage of the lab's image registry
STATE=$CAPW_LAB_DIR/state # all that a running lab writes; up.sh wipes it

say() { printf '    %s\n' "$*" >&2; }

# retry SECONDS COMMAND...: poll quietly until COMMAND succeeds.
retry() {
  local end=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || { echo "timed out: $*" >&2; return 1; }
    sleep 0.1
  done
}

# once NAME INPUT COMMAND...: run COMMAND unless it last succeeded with the same INPUT.
once() {
  local stamp=$CAPW_LAB_DIR/stamps/$1 digest
  digest=$(sha256sum <<<"$2")
  [[ ! -e $stamp || $(<"$stamp") != "$digest" ]] || return 0
  mkdir -p "${stamp%/*}"
  rm -f "$stamp"
  "${@:3}"
  echo "$digest" >"$stamp"
}

# Prints the PID of the lab's init. A PID file can outlive its process, so check whose PID it is.
lab_pid() {
  local pid
  pid=$(cat "$STATE/pid" 2>/dev/null) && grep -qsxzF "CAPW_LAB_INIT=$STATE" "/proc/$pid/environ" && echo "$pid"
}

# has_ended PID FOLDER: under cgroup v1 a killed process stays if runc had frozen it, so thaw those in FOLDER of the lab's.
has_ended() {
  local parent
  parent=$(sed -n 's/^freezer://p' "$STATE/cgroups")
  [[ -z $parent ]] || find "$parent/$2" -name freezer.state -exec sh -c 'echo THAWED | tee "$@"' sh {} + || :
  [[ ! -e /proc/$1 ]]
}

remove_cgroup() { [[ ! -d $1 ]] || retry 30 find "$1" -depth -type d -delete; }

use_go() {
  export GOROOT=$CAPW_LAB_DIR/go/go GOTOOLCHAIN=local CGO_ENABLED=0 GOFLAGS=-modcacherw
  export GOPATH=$CAPW_LAB_DIR/gopath GOCACHE=$CAPW_LAB_DIR/gocache PATH=$CAPW_LAB_DIR/go/bin:$PATH
}

# image_config LAYER ENTRYPOINT_JSON
image_config() {
  cat <<END
{"architecture": "amd64", "os": "linux",
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$1" | cut -c-64)"]},
 "config": {"Entrypoint": $2, "Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"]}}
END
}

# publish LAYER CONFIG REPOSITORY:TAG...: writes an image of one layer into the registry's storage.
publish() {
  local store=$REGISTRY/docker/registry/v2 manifest=$2.manifest type=application/vnd.oci.image digests=() name
  keep() {
    digests+=("$(sha256sum <"$1" | cut -c-64)")
    install -D -m 644 "$1" "$store/blobs/sha256/${digests[-1]:0:2}/${digests[-1]}/data"
    printf '{"mediaType": "%s", "digest": "sha256:%s", "size": %s}' "$type.$2" "${digests[-1]}" "$(stat -c %s "$1")"
  }
  point() { mkdir -p "$store/repositories/${name%:*}/$1" && printf 'sha256:%s' "$2" >"$_/link"; }
  {
    printf '{"schemaVersion": 2, "mediaType": "%s.manifest.v1+json", "layers": [' $type
    keep "$1" layer.v1.tar
    printf '], "config": '
    keep "$2" config.v1+json
    echo '}'
  } >"$manifest"
  keep "$manifest" manifest.v1+json >/dev/null
  for name in "${@:3}"; do
    point "_layers/sha256/${digests[0]}" "${digests[0]}"
    point "_layers/sha256/${digests[1]}" "${digests[1]}"
    point "_manifests/revisions/sha256/${digests[2]}" "${digests[2]}"
    point "_manifests/tags/${name##*:}/current" "${digests[2]}"
  done
}
