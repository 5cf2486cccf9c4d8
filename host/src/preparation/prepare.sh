# shellcheck shell=sh disable=SC2154 # its variables come before this text
# Each step looks at the host before it acts, so the program can be cut short anywhere and run again.
set -eu
umask 022
exec </dev/null
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
bin=/usr/local/bin cache=/var/cache/capw step=starting
[ -z "$proxy" ] || export http_proxy="$proxy" https_proxy="$proxy" no_proxy="$unproxied"

fail() {
  trap - EXIT
  rm -rf "$cache/work"
  echo "capw: $1: $2"
  exit 1
}

diagnose() {
  full=$(df -Pk "$cache" "$bin" /etc /opt /var/lib 2>/dev/null | awk 'NR > 1 && $4 < 20480 {print $6; exit}')
  [ -z "$full" ] || fail DiskFull "$full filled up while $step: free some space"
  fail "$@"
}
trap 'diagnose PreparationFailed "an error while $step"' EXIT

# put FILE MODE CONTENT: succeeds if that changed the file.
put() {
  ! printf '%s\n' "$3" | cmp -s - "$1" || return 1
  mkdir -p "${1%/*}" && install -m "$2" /dev/null "$1.new" && printf '%s\n' "$3" >"$1.new" && sync "$1.new" && mv "$1.new" "$1" || exit
}

has() { command -v "$1" >/dev/null; }
# The kernel's modules, its settings and swap are then the real host's.
in_container() { systemd-detect-virt -qc; }

set_hostname() {
  [ -n "$hostname" ] || return 0
  put /etc/hostname 644 "$hostname" || :
  [ ! -d /etc/cloud ] || put /etc/cloud/cloud.cfg.d/99-capw.cfg 644 'preserve_hostname: true' || :
  grep -qwF -- "$hostname" /etc/hosts || echo "127.0.1.1 $hostname" >>/etc/hosts
  [ "$(uname -n)" = "$hostname" ] || hostname "$hostname"
}

set_kernel() {
  put /etc/modules-load.d/capw.conf 644 'overlay
br_netfilter' || :
  put /etc/sysctl.d/90-capw.conf 644 'net.ipv4.ip_forward = 1
-net.bridge.bridge-nf-call-iptables = 1
-net.bridge.bridge-nf-call-ip6tables = 1' || :
  if ! in_container; then
    modprobe -a overlay br_netfilter
    swapoff -a
    [ ! -e /etc/fstab ] || sed -i -E 's/^([^#[:space:]]+\s+\S+\s+swap\s.*)/# \1/' /etc/fstab
    systemctl -q mask swap.target
    if has getenforce && [ "$(getenforce)" = Enforcing ]; then
      sed -i 's/^SELINUX=enforcing/SELINUX=permissive/' /etc/selinux/config
      setenforce 0
    fi
  fi
  sysctl -qep /etc/sysctl.d/90-capw.conf
}

install_packages() {
  missing=
  if has apt-get; then
    for name in ca-certificates hostname procps ${kubernetes:+conntrack ethtool iproute2 iptables kmod socat} $debs $(has curl || echo curl); do
      [ "$(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing="$missing $name"
    done
    [ -n "$missing" ] || return 0
    export DEBIAN_FRONTEND=noninteractive
    # shellcheck disable=SC2086
    { dpkg --configure -a && apt-get -q update && apt-get -qy -o DPkg::Lock::Timeout=300 install --no-install-recommends $missing; } && return
  else
    for name in ca-certificates diffutils gzip hostname procps-ng tar ${kubernetes:+conntrack-tools ethtool iproute iptables kmod socat} $rpms $(has curl || echo curl); do
      rpm -q --quiet --whatprovides "$name" || missing="$missing $name"
    done
    # shellcheck disable=SC2086
    { [ -z "$missing" ] || "$(has dnf && echo dnf || echo yum)" -y install $missing; } && return
  fi
  diagnose PackagesFailed "these packages cannot be installed:$missing: check the host's repositories"
}

download() { # PATH FILE
  curl -fsSL --globoff --connect-timeout 10 --speed-time 60 -o "$2" "$mirror/$1" 2>"$cache/work/error" ||
    diagnose DownloadFailed "$mirror/$1 cannot be had ($(tail -n 1 "$cache/work/error")): check the mirror and the version"
}

# provide NAME PATH CHECKSUM_FILE FOLDER [TAR_OPTION...]: installs a program, or with an option an archive's programs.
provide() {
  name=$1 path=$2 sums=${2%/*}/$3 folder=$4 work=$cache/work record=$cache/$1.installed step="installing $1"
  shift 4
  [ "$(head -n 1 "$record" 2>/dev/null)" != "$path" ] || ! tail -n +2 "$record" | sha256sum --quiet -c - >/dev/null 2>&1 || return 0
  rm -rf "$work"
  mkdir -p "$work/files" "$folder"
  expected=$(printf %s "$checksums" | awk -v path="$path" '$2 == path {print $1}')
  if [ -z "$expected" ]; then
    download "$sums" "$work/sums"
    expected=$(tr -d '*\r' <"$work/sums" | awk -v file="${path##*/}" 'length($1) == 64 && (NF == 1 || $2 == file) {print $1; exit}')
  fi
  download "$path" "$work/$name"
  found=$(sha256sum <"$work/$name" | cut -c -64)
  [ "$found" = "$expected" ] ||
    fail ChecksumMismatch "$mirror/$path has sha256:$found, not sha256:$expected, and is not used: mend the mirror or the checksum"
  if [ $# = 0 ]; then mv "$work/$name" "$work/files"; else tar -xzf "$work/$name" -C "$work/files" "$@"; fi
  echo "$path" >"$work/record"
  for file in "$work"/files/*; do
    target=$folder/${file##*/}
    install "$file" "$target.new"
    sync "$target.new"
    mv "$target.new" "$target"
    sha256sum "$target" >>"$work/record"
  done
  [ "$name" != containerd ] || touch "$cache/restart"
  mv "$work/record" "$record"
  rm -rf "$work"
}

install_runtime() {
  file=containerd-$containerd-linux-$arch.tar.gz
  provide containerd "github.com/containerd/containerd/releases/download/v$containerd/$file" "$file.sha256sum" $bin --strip-components=1
  provide runc "github.com/opencontainers/runc/releases/download/v$runc/runc.$arch" runc.sha256sum /usr/local/sbin
  step="configuring containerd"
  write_registries
  pause=$(kubeadm config images list --kubernetes-version "v$kubernetes" --image-repository "$repository" 2>/dev/null | grep /pause:)
  # Lowering a process's oom_score_adj takes CAP_SYS_RESOURCE, which a container lacks.
  put /etc/containerd/config.toml 600 "version = 2
[plugins.\"io.containerd.grpc.v1.cri\"]
sandbox_image = \"$pause\"
restrict_oom_score_adj = $(in_container && echo true || echo false)
[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc]
runtime_type = \"io.containerd.runc.v2\"
options = { SystemdCgroup = true }
$registry_config" && touch "$cache/restart"
  put /etc/systemd/system/containerd.service 644 "[Unit]
Description=containerd, as capw installed it
After=network.target
[Service]
Type=notify
ExecStart=$bin/containerd
${proxy:+Environment=HTTP_PROXY=$proxy HTTPS_PROXY=$proxy NO_PROXY=$unproxied}
Restart=always
RestartSec=2
Delegate=yes
KillMode=process
LimitNOFILE=1048576
TasksMax=infinity
OOMScoreAdjust=-999
[Install]
WantedBy=multi-user.target" && touch "$cache/restart"
  put /etc/crictl.yaml 644 'runtime-endpoint: unix:///run/containerd/containerd.sock' || :
}

install_kubernetes() {
  for program in kubeadm kubelet kubectl; do
    provide $program "dl.k8s.io/release/v$kubernetes/bin/linux/$arch/$program" $program.sha256 $bin
  done
  file=crictl-v$crictl-linux-$arch.tar.gz
  provide crictl "github.com/kubernetes-sigs/cri-tools/releases/download/v$crictl/$file" "$file.sha256" $bin --no-same-owner
  file=cni-plugins-linux-$arch-v$cni.tgz
  provide cni "github.com/containernetworking/plugins/releases/download/v$cni/$file" "$file.sha256" /opt/cni/bin --no-same-owner
  [ -n "$keep_runtime" ] || install_runtime
  step="starting the services"
  # shellcheck disable=SC2016
  put /etc/systemd/system/kubelet.service 644 '[Unit]
Description=The kubelet, as capw installed it
Wants=network-online.target
After=network-online.target containerd.service
ConditionPathExists=/var/lib/kubelet/config.yaml
StartLimitIntervalSec=0
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
EnvironmentFile=-/etc/sysconfig/kubelet
ExecStart=/usr/local/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=2
[Install]
WantedBy=multi-user.target' || :
  systemctl -q enable kubelet.service
  [ -z "$keep_runtime" ] || return 0
  [ ! -e "$cache/restart" ] || systemctl restart containerd.service
  systemctl -q enable --now containerd.service
  rm -f "$cache/restart"
}

case $(uname -m) in
  x86_64) arch=amd64 ;;
  aarch64) arch=arm64 ;;
  *) fail PreparationFailed "the architecture $(uname -m) is neither amd64 nor arm64" ;;
esac
if [ -n "$kubernetes" ] && [ -z "$keep_runtime" ] && [ ! -e "$cache/kubeadm.installed" ] && { has containerd || has dockerd || has crio; }; then
  fail RuntimePresent "the host has a container runtime of its own: remove it, or set keepRuntime"
fi
mkdir -p "$cache"
step="installing packages"
install_packages
step="setting the hostname"
set_hostname
if [ -n "$kubernetes" ]; then
  step="setting up the kernel"
  set_kernel
  install_kubernetes
else
  provide etcd "github.com/etcd-io/etcd/releases/download/v$etcd/etcd-v$etcd-linux-$arch.tar.gz" SHA256SUMS $bin \
    --strip-components=1 --wildcards --no-wildcards-match-slash '*/etcd*'
fi
unset http_proxy https_proxy no_proxy
step=finishing
