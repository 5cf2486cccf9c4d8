# shellcheck shell=sh
# start|status|wait|forget NAME SIZE: a program that runs detached, at most once for each NAME.
#
# The run's supervisor holds `lock` for as long as it lives. `started` reaches the disk before the
# program begins, and `status` after it ends, so a record with the first alone and a free lock is
# a run that was cut short.
set -e
dir=$CAPW_STATE/runs/$2

case $1 in
  start)
    (umask 077; mkdir -p "$dir")
    exec 9>>"$dir/lock"
    # Others hold the lock for a moment to look, or for good to run.
    until [ -e "$dir/started" ] || flock -n 9; do sleep 0.1; done
    if [ ! -e "$dir/started" ]; then
      timeout 120 cat >"$dir/program"
      # A lost connection looks like the end of the input.
      [ "$(wc -c <"$dir/program")" -eq "$3" ] || { rm "$dir/program"; exit 1; }
      # shellcheck disable=SC2016
      setsid sh -c 'echo $$ >"$0/started" && sync "$0/started" "$0" "$0/.." || exit
        sh "$0/program" >"$0/log" 2>&1 9>&-
        echo $? >"$0/status.new"
        rm "$0/program"
        sync "$0/status.new" "$0/log" && mv "$0/status.new" "$0/status" && sync "$0"' "$dir" </dev/null >/dev/null 2>&1 &
      echo running
      exit
    fi
    exec 9>&-
    cat >/dev/null
    ;;
  wait) exec flock -s "$dir/lock" true ;;
  forget)
    if [ -e "$dir/lock" ]; then
      until flock -sn "$dir/lock" true; do
        [ ! -s "$dir/started" ] || kill -s KILL -- "-$(cat "$dir/started")" || :
        sleep 0.1
      done
    fi
    rm -rf "$dir"
    ;;
esac

if [ -e "$dir/lock" ] && ! flock -sn "$dir/lock" true; then
  echo running
elif [ ! -e "$dir/started" ]; then
  echo not-started
else
  rm -f "$dir/program"
  cat "$dir/status" 2>/dev/null || echo interrupted
  # A line that is cut could be half a secret, which nothing would recognize.
  [ ! -e "$dir/log" ] || { echo; cat "$dir/log"; } | tail -c 16384 | tail -n +2
fi
