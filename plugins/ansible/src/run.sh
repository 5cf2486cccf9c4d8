# shellcheck shell=sh disable=SC2154,SC2317 # $secrets, write_files, fetch and play_all come before this text
set -u
umask 077
work=$(mktemp -d)
trap 'rm -rf "$work" "$secrets" 2>/dev/null' EXIT
cd "$work" && mkdir files && cp "$secrets"/token "$secrets"/*key . && write_files || exit
sed -i "s|@WORK@|$work|" ssh_config
# For tasks on the runner itself, the default ~/.ansible would be in the home of nobody, who has none.
export CAPW_WORK="$work" ANSIBLE_SSH_ARGS="-F $work/ssh_config -o ControlMaster=auto -o ControlPersist=60s" \
  ANSIBLE_HOST_KEY_CHECKING=True ANSIBLE_PIPELINING=True ANSIBLE_SSH_CONTROL_PATH_DIR="$work/control" \
  ANSIBLE_CACHE_PLUGIN_CONNECTION="$work/facts" ANSIBLE_LOCAL_TEMP="$work/local" ANSIBLE_REMOTE_TEMP="\$HOME/.ansible/tmp" \
  ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=True ANSIBLE_STDOUT_CALLBACK=default ANSIBLE_NOCOLOR=1 ANSIBLE_NOCOWS=1 LC_ALL=C.UTF-8
# If either is off, Ansible names a task only once it has ended.
export ANSIBLE_DISPLAY_SKIPPED_HOSTS=True ANSIBLE_DISPLAY_OK_HOSTS=True

play() {
  for source in "$work"/inventory-*; do set -- "$@" -i "$source"; done
  ansible-playbook --become -e "@$work/vars.json" "$@"
}

verdict() { printf 'capw: host %s failed in task "%s":\ncapw: %s\ncapw: %s' "$host" "$task" "$1" "$2"; }

# Passes the output on, and adds lines that say how far it is, and at the end what failed.
follow() {
  play='' task='' ok=0 changed=0 failed=0 failing='' failure='' earlier='' last=''
  while IFS= read -r line; do
    case $line in "capw-exit "*) break ;; esac
    printf '%s\n' "$line"
    case $line in
      "PLAY ["*) play=${line#*[} play=${play%]*} ;;
      "TASK ["* | "RUNNING HANDLER ["*)
        task=${line#*[} task=${task%]*} failing=''
        printf 'capw: play "%s", task "%s" (ok %s, changed %s, failed %s)\n' "$play" "$task" $ok $changed $failed
        ;;
      "ok: ["*) ok=$((ok + 1)) ;;
      "changed: ["*) changed=$((changed + 1)) ;;
      # Some modules print their result over several lines.
      '    "msg": '*) case $failure in *'=> {
capw: ') failure=$(verdict "${line#*: }" '') ;; esac ;;
      "fatal: ["* | "failed: ["*)
        host=${line#*[} host=${host%%]*} errors=
        case $line in *'"stderr": "'[!\"]*) errors=${line#*'"stderr": "'} errors=${errors%%'", "stderr_lines'*} ;; esac
        # A loop fails for each item, and is ignored once for each host.
        case $failing in *"[$host]"*) ;; *) failing="${failing}[$host]" failed=$((failed + 1)) earlier=$failure ;; esac
        line=${line##*'"msg": '}
        failure=$(verdict "${line%%'", "'*}" "$errors")
        ;;
      ...ignoring) failed=$((failed - 1)) failure=$earlier ;;
      ?*) last=$line ;;
    esac
  done
  [ "$line" = "capw-exit 0" ] && return
  printf 'capw: failure\n%s\n' "${failure:-capw: $last}"
  return 1
}

{
  (umask 022 && fetch && play_all) </dev/null 2>&1
  printf '\ncapw-exit %s\n' $?
} | follow
