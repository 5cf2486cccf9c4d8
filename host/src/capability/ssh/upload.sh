# shellcheck shell=sh
# PATH MODE SIZE. A lost connection looks like the end of the input, hence the size.
set -e
mkdir -p "$(dirname "$1")"
part=$(mktemp "$1.XXXXXX")
trap 'rm -f "$part"' EXIT
cat >"$part"
[ "$(wc -c <"$part")" -eq "$3" ]
chmod "0$2" "$part"
mv -fT "$part" "$1"
