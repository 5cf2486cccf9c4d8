#!/bin/bash
# Builds the nodes' filesystem: Debian with systemd, sshd, cloud-init, containerd and kubeadm.
. "$(dirname "$0")/lib.sh"

build_base() {
  say "installing Debian for the nodes"
  local mirror packages=systemd,systemd-sysv,systemd-timesyncd,dbus,openssh-server,sudo,cloud-init,containerd,runc
  packages+=,containernetworking-plugins,iptables,conntrack,iproute2,ethtool,socat,procps,curl
  packages+=,busybox-static,mount,kmod,e2fsprogs,fdisk,gdisk
  # This machine's own Debian mirror if it has one, and mmdebstrap's default if not.
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' | sed -n 1p)
  rm -rf --one-file-system "$CAPW_LAB_DIR/base"
  unshare --mount mmdebstrap --quiet --mode=root --variant=apt --include="$packages" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt=force-unsafe-io bookworm "$CAPW_LAB_DIR/base" ${mirror:+"$mirror"}
}

build_node() {
  ! lab_pid >/dev/null || { echo "the nodes' filesystem changed: run cargo xtask lab down first" >&2; exit 1; }
  say "assembling the nodes' filesystem and container images"
  rm -rf --one-file-system "$ROOTFS"
  cp -a "$CAPW_LAB_DIR/base" "$ROOTFS"
  cp -r "$SCRIPTS/node/." "$ROOTFS"
  chmod -R go-w "$ROOTFS"/etc/{systemd,cloud,containerd} "$ROOTFS/usr/local"
  install "$BIN"/kube{adm,let,ctl} "$ROOTFS/usr/bin/"
  systemctl -q --root="$ROOTFS" enable lab-node kubelet containerd ssh
  systemctl -q --root="$ROOTFS" disable systemd-timesyncd
  # These would act on the shared kernel or on the real consoles.
  systemctl -q --root="$ROOTFS" mask systemd-{sysctl,binfmt,modules-load,pstore,random-seed,udevd,udev-trigger}.service \
    proc-sys-fs-binfmt_misc.{automount,mount} sys-kernel-{config,debug,tracing}.mount e2scrub_reap.service \
    systemd-journald-audit.socket getty.target {apt-daily,apt-daily-upgrade,fstrim,e2scrub_all}.timer
  useradd --root "$ROOTFS" --create-home --shell /bin/bash --password '*' lab
  install -m 440 /dev/stdin "$ROOTFS/etc/sudoers.d/lab" <<<'lab ALL=(ALL) NOPASSWD:ALL'
  rm -f "$ROOTFS"/etc/ssh/ssh_host_* "$ROOTFS/etc/apt/sources.list"
  : >"$ROOTFS/etc/machine-id"
  : >"$ROOTFS/etc/resolv.conf"
  unshare --net --mount --pid --fork --mount-proc "$SCRIPTS/images.sh"
}

once base "$(declare -f build_base)" build_base
once rootfs "$(declare -f build_node; cat "$CAPW_LAB_DIR"/stamps/{base,kubernetes,go-tools} "$SCRIPTS/images.sh"
  find "$SCRIPTS/node" -type f -print0 | sort -z | xargs -0 cat)" build_node
