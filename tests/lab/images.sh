#!/bin/bash
# Usage: images.sh ROOTFS KUBERNETES_BIN
# Assembles the images that kubeadm asks for from local binaries, and stores them in the nodes' containerd
# and in the lab's registry, there also under the namespace `team`.
# rootfs.sh runs this in namespaces of its own.
. "$(dirname "$0")/lib.sh"
ROOTFS=$1 kubernetes=$2 work=$CAPW_LAB_DIR/packing
rm -rf "$work"
mkdir "$work"
wanted=$("$kubernetes/kubeadm" config images list --kubernetes-version "$("$kubernetes/kubeadm" version -o short)" 2>/dev/null)
name_of() { grep "/$1:" <<<"$wanted"; }
add() { install -D "$2" "$work/$1/usr/local/bin/${2##*/}"; }

pack() { # FOLDER ENTRYPOINT_JSON
  local archive=$work/$1.pack name
  mkdir "$archive"
  install -d -m 1777 "$work/$1/tmp"
  # The Kubernetes binaries are static but position-independent, and name this loader.
  install -D "$ROOTFS/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" "$work/$1/lib64/ld-linux-x86-64.so.2"
  tar -C "$work/$1" -cf "$archive/layer.tar" .
  image_config "$archive/layer.tar" "$2" >"$archive/config.json"
  name=$(name_of "$1")
  publish "$archive/layer.tar" "$archive/config.json" "${name#*/}" "team/${name##*/}"
  echo '[{"Config": "config.json", "RepoTags": ["'"$name"'"], "Layers": ["layer.tar"]}]' >"$archive/manifest.json"
  tar -C "$archive" -c config.json manifest.json layer.tar | chroot "$ROOTFS" ctr -n k8s.io images import --no-unpack -
}

mount -t proc proc "$ROOTFS/proc"
mount -t tmpfs tmpfs "$ROOTFS/run"
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >"$ROOTFS/run/import.toml"
chroot "$ROOTFS" containerd -c /run/import.toml >"$work/containerd.log" 2>&1 &
containerd=$!
retry 30 chroot "$ROOTFS" ctr version

# kube-proxy runs iptables, which loads its extensions with dlopen.
extensions=/usr/lib/x86_64-linux-gnu/xtables
add kube-proxy "$ROOTFS/usr/sbin/xtables-nft-multi"
for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "$work/kube-proxy/usr/local/bin/$name"; done
mkdir -p "$work/kube-proxy$extensions"
cp -a "$ROOTFS$extensions/." "$work/kube-proxy$extensions"
chroot "$ROOTFS" sh -c "ldd /usr/sbin/xtables-nft-multi $extensions/*.so" | grep -oP '\s\K/\S+(?= \()' | sort -u |
  while read -r library; do install -D "$ROOTFS$(chroot "$ROOTFS" realpath "$library")" "$work/kube-proxy$library"; done

for name in kube-{apiserver,controller-manager,scheduler,proxy}; do add "$name" "$kubernetes/$name"; pack "$name" null; done
# These two are newer than the tags that kubeadm asks for, and accept its flags and Corefile.
for name in etcd coredns; do add $name "$BIN/$name"; pack $name "[\"$name\"]"; done
# A sleeping busybox, which doubles as a workload. `kubeadm upgrade` expects it to exit when given -v.
add pause "$ROOTFS/bin/busybox"
# shellcheck disable=SC2016
pack pause '["busybox", "sh", "-c", "test x$1 = x-v || exec busybox sleep 2147483647", "pause"]'
sed -i "s|PAUSE_IMAGE|$(name_of pause)|" "$ROOTFS/etc/containerd/config.toml"

folder=$FILES/dl.k8s.io/release/$("$kubernetes/kubeadm" version -o short)/bin/linux/amd64
mkdir -p "$folder"
for name in kube{adm,let,ctl}; do
  ln -sf "$kubernetes/$name" "$folder"
  sha256sum <"$kubernetes/$name" | cut -c-64 >"$folder/$name.sha256"
done

kill $containerd
wait $containerd || true
rm -rf "$work"
