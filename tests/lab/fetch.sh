#!/bin/bash
# Usage: fetch.sh rust|management|debian|kubernetes-old|baseline...  Brings each part into the cache. Needs no root.
. "$(dirname "$0")/lib.sh"
mkdir -p "$BIN"

pins() { grep "^$1 " "$SCRIPTS/conda.lock"; }
unpack() {
  rm -rf "${CAPW_LAB_DIR:?}/$1"
  pins "$1" | while read -r _ file sha256; do
    say "downloading ${file#*/}"
    "$XTASK_TOOLS" conda "$CAPW_LAB_DIR/$1" "$file" "$sha256"
  done
}
conda() { once "$1" "$(pins "$1")" unpack "$1"; }

build_go_tools() (
  conda go
  use_go
  cd "$SCRIPTS/go-tools"
  capi=sigs.k8s.io/cluster-api
  say "downloading Go modules"
  go list -deps tool ./coredns >/dev/null 2>"$CAPW_LAB_DIR/go.log" || { cat "$CAPW_LAB_DIR/go.log" >&2; exit 1; }
  stamp="-X $capi/version.gitVersion=$(go list -m -f '{{.Version}}' $capi)"
  build() { say "building $1"; go build -buildvcs=false -ldflags "-s -w $stamp" -o "$BIN/$1" "$2"; }
  controller() {
    build "$1" "$capi/$2"
    "$BIN/kubectl" kustomize "$(go list -m -f '{{.Dir}}' $capi)/$2/config/default" >"$CAPW_LAB_DIR/$1.yaml"
  }
  controller capi-core core
  controller capi-bootstrap bootstrap/kubeadm
  controller capi-control-plane controlplane/kubeadm
  build clusterctl $capi/cmd/clusterctl
  build kind sigs.k8s.io/kind
  build crictl sigs.k8s.io/cri-tools/cmd/crictl
  build etcd go.etcd.io/etcd/server/v3
  build coredns ./coredns
)

build_baseline() (
  use_go
  say "building the Go baseline"
  go build -C "$SCRIPTS/go-tools" -buildvcs=false -ldflags "-s -w" -o "$BIN/baseline" ./baseline
)

# The distribution's sshd and registry, unpacked and not installed: installing would start servers on this machine.
unpack_debian() (
  say "downloading sshd and docker-registry"
  rm -rf "$CAPW_LAB_DIR/debian"
  mkdir "$CAPW_LAB_DIR/debian"
  cd "$CAPW_LAB_DIR/debian"
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" openssh-server libwrap0 libnss-wrapper docker-registry
  for deb in *.deb; do dpkg-deb -x "$deb" .; rm "$deb"; done
)

for part; do
  case $part in
    rust | kubernetes-old) conda "$part" ;;
    debian) once debian "$(declare -f unpack_debian)" unpack_debian ;;
    baseline) once baseline "$(cat "$SCRIPTS"/go-tools/{go.mod,baseline/*.go})" build_baseline ;;
    management)
      conda kubernetes
      ln -sf ../kubernetes/bin/kube{adm,ctl,let,-apiserver,-controller-manager,-scheduler,-proxy} "$BIN"
      once go-tools "$(declare -f build_go_tools; cat "$SCRIPTS"/go-tools/{go.mod,coredns/main.go})" build_go_tools
      ;;
    *) echo "unknown part: $part" >&2; exit 2 ;;
  esac
done
