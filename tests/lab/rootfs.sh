#!/bin/bash
# Usage: rootfs.sh node|engine|old-node|bare|runner...  Builds each part in the cache.
#   node      Debian with systemd, sshd, cloud-init, containerd and kubeadm
#   engine    Debian with LXD, Incus and Docker, and the node as images for them
#   old-node  such an image of the Kubernetes version before
#   bare      the node with no runtime, Kubernetes or CNI, and all of those on the file server
#   runner    the bare one with Ansible, also as the image `ansible`
. "$(dirname "$0")/lib.sh"

debian() { # FOLDER PACKAGES [MMDEBSTRAP_OPTION...]
  local mirror
  # This machine's own Debian mirror if it has one, and mmdebstrap's default if not.
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' | sed -n 1p)
  rm -rf --one-file-system "$1"
  unshare --mount mmdebstrap --quiet --mode=root --variant=apt "${@:3}" \
    --include="systemd,systemd-sysv,dbus,openssh-server,sudo,iptables,iproute2,procps,curl,mount,$2" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt=force-unsafe-io bookworm "$1" ${mirror:+"$mirror"}
}

# Lays one of this folder's trees over a filesystem, and makes that fit to boot on a shared kernel.
finish() { # FOLDER TREE
  cp -r --remove-destination "$SCRIPTS/$2/." "$1"
  chmod -R go-w "$1/etc" "$1/usr/local"
  # These would act on the shared kernel or on the real consoles.
  systemctl -q --root="$1" mask systemd-{sysctl,binfmt,modules-load,pstore,random-seed,udevd,udev-trigger}.service \
    proc-sys-fs-binfmt_misc.{automount,mount} sys-kernel-{config,debug,tracing}.mount e2scrub_reap.service \
    systemd-journald-audit.socket getty.target {apt-daily,apt-daily-upgrade,fstrim,e2scrub_all}.timer
  useradd --root "$1" --create-home --shell /bin/bash --password '*' lab
  install -m 440 /dev/stdin "$1/etc/sudoers.d/lab" <<<'lab ALL=(ALL) NOPASSWD:ALL'
  rm -f "$1"/etc/ssh/ssh_host_* "$1"/etc/{apt/sources.list,hostname}
  : >"$1/etc/machine-id"
  : >"$1/etc/resolv.conf"
  echo '127.0.0.1 localhost' >"$1/etc/hosts"
}

require_down() { ! lab_pid >/dev/null || { echo "a filesystem changed: run cargo xtask lab down first" >&2; exit 1; }; }
contents() { find "$SCRIPTS/$1" -type f -print0 | sort -z | xargs -0 cat; }
stamps() { (cd "$CAPW_LAB_DIR/stamps" && cat "$@"); }

build_base() {
  say "installing Debian for the nodes"
  local packages=systemd-timesyncd,cloud-init,isc-dhcp-client,containerd,runc,containernetworking-plugins
  debian "$CAPW_LAB_DIR/base" "$packages,conntrack,ethtool,socat,busybox-static,kmod,e2fsprogs,fdisk,gdisk"
}

build_node() { # FOLDER KUBERNETES_GROUP
  require_down
  say "assembling a node's filesystem and container images"
  rm -rf --one-file-system "$1"
  cp -a "$CAPW_LAB_DIR/base" "$1"
  finish "$1" node
  install "$CAPW_LAB_DIR/$2"/bin/kube{adm,let,ctl} "$1/usr/bin/"
  systemctl -q --root="$1" enable lab-node kubelet containerd ssh
  systemctl -q --root="$1" disable systemd-timesyncd
  unshare --net --mount --pid --fork --mount-proc "$SCRIPTS/images.sh" "$1" "$CAPW_LAB_DIR/$2/bin"
}

build_engine() {
  say "installing Debian with LXD, Incus and Docker"
  local packages=lxd,lxd-client,incus-base,incus-client,dnsmasq-base,nftables,docker.io,podman,haproxy,docker-registry
  # shellcheck disable=SC2016
  debian "$ENGINE.base" "$packages" \
    --setup-hook='sed -i -n "p; s/ bookworm / bookworm-backports /p" "$1/etc/apt/sources.list"'
}

finish_engine() {
  require_down
  rm -rf --one-file-system "$ENGINE"
  cp -a "$ENGINE.base" "$ENGINE"
  finish "$ENGINE" engine
  sed -i '/^auth:/,/path:/d' "$ENGINE/etc/docker/registry/config.yml"
  find "$ENGINE/etc/systemd/system" -type l \( -name '*lx[cd]*' -o -name 'incus*' -o -name 'docker*' \
    -o -name 'containerd*' -o -name 'podman*' -o -name 'haproxy*' -o -name 'nftables*' \) -delete
}

archive() { tar -C "$1" --numeric-owner "${@:3}" -cf "$IMAGES/$2.tar" .; }

build_images() {
  say "packing the node as an image"
  mkdir -p "$IMAGES"
  printf 'architecture: x86_64\ncreation_date: 1\n' >"$IMAGES/metadata.yaml"
  printf 'v%s' "$K8S_VERSION" >"$IMAGES/version"
  cp "$BIN/kind" "$IMAGES"
  tar -C "$IMAGES" -cf "$IMAGES/metadata.tar" metadata.yaml
  archive "$ROOTFS" node
  # For tests that need cloud-init and no Kubernetes, at a third of the size.
  archive "$ROOTFS" plain --exclude=./var/lib/containerd --exclude='kube*' --exclude='containerd*' --exclude=ctr --exclude=cni
  # For the conformance kit's hundred launches. Its init takes an address, and leaves what cloud-init would.
  local tiny=$CAPW_LAB_DIR/tiny
  rm -rf "$tiny"
  cp -r "$SCRIPTS/tiny" "$tiny"
  mkdir -p "$tiny"/{dev,proc,sys}
  install -D "$ROOTFS/bin/busybox" "$tiny/bin/busybox"
  archive "$tiny" tiny
}

build_old_node() {
  build_node "$ROOTFS.old" kubernetes-old
  archive "$ROOTFS.old" old-node
  rm -rf --one-file-system "$ROOTFS.old"
}

# Debian's own servers are reached from the filesystem as it was installed, in which no service may start.
apt_in() { # FOLDER ARGUMENT...
  install -m 755 /dev/stdin "$1/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  cp /etc/resolv.conf /etc/hosts "$1/etc/"
  DEBIAN_FRONTEND=noninteractive chroot "$1" apt-get -qq --no-install-recommends -o Dpkg::Use-Pty=0 "${@:2}" >/dev/null 2>"$CAPW_LAB_DIR/apt.log" ||
    { cat "$CAPW_LAB_DIR/apt.log" >&2; exit 1; }
  rm "$1/usr/sbin/policy-rc.d"
}

strip_base() { # FOLDER
  require_down
  rm -rf --one-file-system "$1"
  cp -a "$CAPW_LAB_DIR/base" "$1"
  apt_in "$1" purge containerd runc containernetworking-plugins conntrack socat ethtool
  apt_in "$1" update
}

finish_bare() { # FOLDER
  rm -rf "$1"/var/{lib/apt/lists/*_*,cache/apt/{*.bin,archives/*.deb}}
  finish "$1" node
  rm -rf "$1"/etc/{containerd,cni,systemd/system/{kubelet.service,containerd.service.d}}
  sed -i /^RequiredBy/d "$1/etc/systemd/system/lab-node.service"
  systemctl -q --root="$1" enable lab-node ssh
  systemctl -q --root="$1" disable systemd-timesyncd
  echo 'deb [trusted=yes] http://10.79.0.1:8080/debian ./' >"$1/etc/apt/sources.list"
  echo 'KUBELET_EXTRA_ARGS=--fail-swap-on=false --image-gc-high-threshold=100' >"$1/etc/default/kubelet"
}

# release PROJECT VERSION FILE CHECKSUM_FILE COMMAND...: what COMMAND prints, where GitHub would have it.
release() (
  mkdir -p "$FILES/github.com/$1/releases/download/v$2"
  cd "$_"
  "${@:5}" >"$3"
  sha256sum "$3" >"$4"
)

build_bare() {
  say "assembling a bare host's filesystem, and the files that prepare it"
  local bare=$CAPW_LAB_DIR/bare base=$CAPW_LAB_DIR/base name
  strip_base "$bare"
  apt_in "$bare" install --download-only conntrack socat ethtool keepalived haproxy
  rm -rf "$FILES"/{debian,github.com}
  mkdir -p "$FILES/debian"
  mv "$bare"/var/cache/apt/archives/*.deb "$FILES/debian"
  (cd "$FILES/debian" && for name in *%*; do mv "$name" "${name//%/_}"; done && dpkg-scanpackages . >Packages 2>/dev/null)
  finish_bare "$bare"
  mkdir -p "$IMAGES"
  archive "$bare" bare

  # shellcheck disable=SC2317 # it is called by name
  pack() { tar -c "$@" | gzip -1; }
  name=containerd-1.6.20-linux-amd64.tar.gz
  release containerd/containerd 1.6.20 $name $name.sha256sum pack -C "$base/usr" bin/{containerd,containerd-shim-runc-v2,ctr}
  release opencontainers/runc 1.1.5 runc.amd64 runc.sha256sum cat "$base/usr/sbin/runc"
  name=cni-plugins-linux-amd64-v1.1.1.tgz
  release containernetworking/plugins 1.1.1 $name $name.sha256 pack -C "$base/usr/lib/cni" ./{bridge,host-local,loopback,portmap}
  name=crictl-v1.34.0-linux-amd64.tar.gz
  release kubernetes-sigs/cri-tools 1.34.0 $name $name.sha256 pack -C "$BIN" crictl
  name=etcd-v3.6.14-linux-amd64
  release etcd-io/etcd 3.6.14 $name.tar.gz SHA256SUMS pack -C "$BIN" --transform "s|^|$name/|" etcd
}

build_runner() {
  say "installing Ansible"
  local runner=$CAPW_LAB_DIR/runner
  strip_base "$runner"
  apt_in "$runner" install ansible-core
  finish_bare "$runner"
  tar -C "$runner" --numeric-owner -cf "$runner.tar" .
  image_config "$runner.tar" null >"$runner.json"
  publish "$runner.tar" "$runner.json" ansible:lab
  rm "$runner".{tar,json*}
}

for part; do
  case $part in
    node)
      once base "$(declare -f debian build_base)" build_base
      once rootfs "$(declare -f finish build_node; stamps base kubernetes go-tools; cat "$SCRIPTS/images.sh"; contents node)" \
        build_node "$ROOTFS" kubernetes
      ;;
    engine)
      once engine-base "$(declare -f debian build_engine)" build_engine
      once engine "$(declare -f finish finish_engine; stamps engine-base; contents engine)" finish_engine
      once images "$(declare -f build_images; stamps rootfs; contents tiny)" build_images
      ;;
    old-node) once old-node "$(stamps rootfs kubernetes-old)" build_old_node ;;
    bare) once bare "$(declare -f strip_base finish_bare build_bare; stamps rootfs)" build_bare ;;
    runner) once runner "$(declare -f strip_base finish_bare build_runner; stamps rootfs)" build_runner ;;
    *) echo "unknown part: $part" >&2; exit 2 ;;
  esac
done
