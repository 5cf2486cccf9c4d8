#!/bin/sh
# cloud-init's modules as shell functions. The calls to them follow this text.
# shellcheck disable=SC2016,SC2317
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
: "${CAPW_STATE:=/var/lib/capw}"
work=$CAPW_STATE/bootstrap
failed=
(umask 077 && mkdir -p "$work/undo") || exit
umask 022
cd / || exit
exec </dev/null

cat >"$CAPW_STATE/undo" <<'END'
#!/bin/sh
# Takes back what the bootstrap program did, last step first. A step that is done is not repeated.
work=$(dirname "$0")/bootstrap
for number in $(ls "$work/undo" 2>/dev/null | sort -rn); do
  sh -e "$work/undo/$number" && rm "$work/undo/$number" || exit
done
rm -rf "$work" "$0"
END

# As in cloud-init, a step that fails does not stop the next.
step() {
  title=$1
  shift
  (set -e; "$@")
  # shellcheck disable=SC2181 # in a condition, `set -e` would be off
  [ $? = 0 ] || failed="$failed${failed:+, }$title"
}

finish() {
  [ -z "$failed" ] || { echo "capw: these steps failed: $failed"; exit 1; }
}

next_number() {
  counted=0
  [ ! -e "$work/count" ] || read -r counted <"$work/count"
  number=$((counted + 1))
  echo "$number" >"$work/count"
}

# on_undo SCRIPT ARGUMENT...
on_undo() {
  next_number
  undo=$1
  shift
  {
    printf 'set --'
    for word; do printf " '%s'" "$(printf %s "$word" | sed "s/'/'\\\\''/g")"; done
    printf '\n%s\n' "$undo"
  } >"$work/undo.new"
  mv "$work/undo.new" "$work/undo/$number"
}

# add_line FILE MODE LINE
add_line() {
  if [ ! -e "$1" ]; then
    on_undo '[ -s "$1" ] || rm -f "$1"' "$1"
    install -m "$2" /dev/null "$1"
  fi
  ! grep -qxF -- "$3" "$1" || return 0
  on_undo '[ -e "$1" ] || exit 0; grep -vxF -- "$2" "$1" >"$0.kept" || [ $? = 1 ]; cat "$0.kept" >"$1"; rm "$0.kept"' "$1" "$3"
  [ -z "$(tail -c 1 "$1")" ] || echo >>"$1"
  printf '%s\n' "$3" >>"$1"
}

# put PATH MODE OWNER APPEND: standard input becomes the file's content, or is added to it.
put() {
  mkdir -p "$(dirname "$1")"
  if [ -e "$1" ]; then
    next_number
    original=$work/original.$number
    cp -pL "$1" "$original"
    on_undo 'cp -p "$2" "$1"' "$1" "$original"
  else
    on_undo 'rm -f "$1"' "$1"
    (umask 077 && : >"$1")
  fi
  [ -n "$4" ] || : >"$1"
  chmod "0$2" "$1"
  cat >>"$1"
  chown -- "${3:-$(id -u):$(id -g)}" "$1"
}

write_file() { printf %s "$5" | base64 -d | put "$1" "$2" "$3" "$4"; }

has_systemd() { [ -d /run/systemd/system ] && [ "$(id -u)" = 0 ]; }

boot_commands() {
  printf %s "$1" >"$work/bootcmd"
  if has_systemd; then
    put /etc/systemd/system/capw-bootcmd.service 644 '' '' <<END
[Unit]
Description=The bootcmd of Cluster API's bootstrap data
After=network.target
Before=containerd.service kubelet.service
[Service]
Type=oneshot
ExecStart=/bin/sh $work/bootcmd
[Install]
WantedBy=multi-user.target
END
    on_undo 'systemctl -q disable capw-bootcmd.service'
    systemctl -q --no-reload enable capw-bootcmd.service
  fi
  sh "$work/bootcmd"
}

# run_commands SCRIPT SENTINEL
run_commands() {
  printf %s "$1" >"$work/runcmd"
  [ -n "$2" ] || exec sh "$work/runcmd"
  rm -f "$2"
  sh "$work/runcmd" || :
  [ -e "$2" ] || { echo "capw: the commands ended without writing $2"; return 1; }
}

probe() { blkid -p -o value -s "$1" "$2" 2>/dev/null || :; }
partitions() { sfdisk -d "$1" 2>/dev/null | sed -n 's/^\([^ ]*\) *: start=.*/\1/p'; }
settle() { udevadm settle 2>/dev/null || :; }

block_device() {
  settle
  [ -b "$1" ] || { echo "capw: $1 is not a block device" >&2; return 1; }
  realpath "$1"
}

# partition DEVICE mbr|gpt OVERWRITE PERCENT:TYPE...
partition() {
  device=$(block_device "$1")
  table=$2 overwrite=$3
  shift 3
  found=$(partitions "$device" | wc -l)
  if [ "$(probe PTTYPE "$device" | sed s/dos/mbr/)" = "$table" ] && [ "$found" -gt 0 ]; then
    [ "$1" != all: ] || return 0
    ! has_layout "$@" || return 0
  fi
  if [ -z "$overwrite" ] && { [ "$found" -gt 0 ] || [ -n "$(probe TYPE "$device")" ]; }; then
    echo "capw: $device is in use and overwrite is off, so it is not partitioned"
    return 0
  fi
  sectors=$(($(blockdev --getsize64 "$device") / $(blockdev --getss "$device")))
  [ "$table" = mbr ] || sgdisk -Z "$device"
  index=0 lines=
  for part; do
    index=$((index + 1)) type=${part#*:} size=
    [ "$index" = $# ] || size=$((sectors * ${part%:*} / 100))
    if [ "$table" = mbr ]; then
      lines="$lines,$size,${type:-83} "
    else
      sgdisk -n "$index:0:${size:++}${size:-0}" ${type:+-t "$index:$(gpt_type "$type")"} "$device"
    fi
  done
  # shellcheck disable=SC2086 # one word for each line
  [ "$table" = gpt ] || printf '%s\n' $lines | sfdisk --force --label dos "$device"
  blockdev --rereadpt "$device" || :
  settle
}

gpt_type() { printf '%-4s' "$1" | tr ' a-f' '0A-F'; }

has_layout() {
  [ "$found" = $# ] || return 1
  index=0
  for part; do
    index=$((index + 1)) type=${part#*:}
    if [ -z "$type" ]; then
      continue
    elif [ "$table" = mbr ]; then
      [ "$(sfdisk --part-type "$device" "$index" | tr -d ' ')" = "$type" ] || return 1
    else
      [ "$(sgdisk -p "$device" | awk -v n="$index" '$1 == n {print $6}')" = "$(gpt_type "$type")" ] || return 1
    fi
  done
}

# make_filesystem DEVICE PARTITION TYPE LABEL OVERWRITE REPLACED_TYPE OPTION...
make_filesystem() {
  disk=$(block_device "$1")
  which=$2 type=$3 label=$4 overwrite=$5 replaced=$6
  shift 6
  case $which in
    none) device=$disk ;;
    auto | any)
      device=
      for candidate in $(partitions "$disk" | grep . || echo "$disk"); do
        present=$(probe TYPE "$candidate")
        if [ -n "$replaced" ] && [ "$present" = "$replaced" ] && [ "$which" = any ]; then
          device=$candidate overwrite=yes
          break
        elif [ "$present" = "$type" ] && { [ "$which" = any ] || [ "$(probe LABEL "$candidate")" = "$label" ]; }; then
          return 0
        elif [ -z "$present$device" ]; then
          device=$candidate
        fi
      done
      [ -n "$device" ] || { echo "capw: $disk has no unused place for a filesystem"; return 1; }
      ;;
    *) case $disk in *[0-9]) device=${disk}p$which ;; *) device=$disk$which ;; esac ;;
  esac
  # An existing host's disks hold data, so unlike cloud-init this never formats over one unasked.
  present=$(probe TYPE "$device")
  if [ -z "$overwrite" ] && [ -n "$present$(partitions "$device")" ]; then
    [ "$present" != "$type" ] || [ "$(probe LABEL "$device")" != "$label" ] || return 0
    echo "capw: $device is in use and overwrite is off, so it is not formatted"
    return 1
  fi
  case $type in ext*) force=-F ;; btrfs | reiserfs | swap | xfs) force=-f ;; *) force= ;; esac
  tool=$(command -v "mkfs.$type" || echo "mk$type")
  "$tool" ${label:+-L "$label"} ${force:+"$force"} "$@" "$device"
}

# add_mount SOURCE PLACE TYPE OPTIONS DUMP PASS
add_mount() {
  source=$1
  case $source in
    *:* | *=* | "$3") ;;
    *)
      case $source in /*) ;; *) source=/dev/$source ;; esac
      case $source in *.[0-9]) index=${source##*.} source=${source%.*} ;; *) index=1 ;; esac
      [ ! -b "$source" ] || source=$(partitions "$source" | sed -n "${index}p" | grep . || echo "$source")
      ;;
  esac
  [ ! -e /etc/fstab ] || awk -v source="$source" '$1 == source {exit 1}' /etc/fstab || return 0
  add_line /etc/fstab 644 "$(printf '%s\t%s\t%s\t%s\t%s\t%s' "$source" "$2" "$3" "$4" "$5" "$6")"
  ! has_systemd || systemctl daemon-reload
  if [ "$3" = swap ]; then
    on_undo 'swapoff "$1" || :' "$source"
    swapon -a
  else
    mkdir -p "$2"
    on_undo '! mountpoint -q "$1" || umount "$1"' "$2"
    mountpoint -q "$2" || mount "$2"
  fi
}

# add_user NAME PASSWORD_HASH LOCK GROUPS_TO_MAKE USERADD_OPTION...
add_user() {
  name=$1 hash=$2 lock=$3 groups=$4
  shift 4
  if ! id -- "$name" >/dev/null 2>&1; then
    for group in $(echo "$groups" | tr , ' '); do
      getent group "$group" >/dev/null || { on_undo 'groupdel -- "$1" || :' "$group"; groupadd -- "$group"; }
    done
    on_undo '! id -- "$1" >/dev/null 2>&1 || userdel --force -- "$1"' "$name"
    useradd --create-home "$@" -- "$name"
    [ -z "$hash" ] || printf '%s:%s\n' "$name" "$hash" | chpasswd --encrypted
  elif [ -n "$lock" ] && [ "$(passwd -S -- "$name" | cut -d ' ' -f 2 | cut -c 1)" = P ]; then
    on_undo 'usermod --unlock -- "$1"' "$name"
  fi
  [ -z "$lock" ] || usermod --lock -- "$name"
}

allow_sudo() {
  [ -d /etc/sudoers.d ] || install -d -m 750 /etc/sudoers.d
  grep -qE '^[#@]includedir +/etc/sudoers.d' /etc/sudoers || add_line /etc/sudoers 440 '#includedir /etc/sudoers.d'
  add_line /etc/sudoers.d/90-cloud-init-users 440 "$1 $2"
}

# authorize_keys NAME KEY...
authorize_keys() {
  name=$1 folder=$(getent passwd "$1" | cut -d : -f 6)/.ssh
  shift
  [ -d "$folder" ] || install -d -m 700 "$folder"
  [ -e "$folder/authorized_keys" ] || install -m 600 /dev/null "$folder/authorized_keys"
  for key; do add_line "$folder/authorized_keys" 600 "$key"; done
  chown -h "$name:" "$folder" "$folder/authorized_keys"
}

time_servers() {
  if command -v chronyd >/dev/null; then
    [ $# != 0 ] || return 0
    file=/etc/chrony/chrony.conf service=chrony
    [ -d /etc/chrony ] || file=/etc/chrony.conf service=chronyd
    others=$(grep -vE '^(server|pool) ' "$file" || :)
    { printf 'server %s iburst\n' "$@"; printf '%s\n' "$others"; } | put "$file" 644 '' ''
  elif systemctl cat systemd-timesyncd >/dev/null 2>&1; then
    service=systemd-timesyncd
    printf '[Time]\nNTP=%s\n' "$*" | put /etc/systemd/timesyncd.conf.d/cloud-init.conf 644 '' ''
  else
    echo "capw: ntp needs chrony or systemd-timesyncd on the host"
    return 1
  fi
  systemctl reload-or-restart "$service"
}

