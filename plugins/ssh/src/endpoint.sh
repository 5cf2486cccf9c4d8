# shellcheck shell=sh
# vip PORT ADDRESS INTERFACE ROUTER PRIORITY | name PORT NAME ADDRESS | proxy PORT NAME ADDRESS...
set -eu
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
wanted=$* mode=$1 port=$2 folder=/etc/capw/endpoint
shift 2
umask 022
mkdir -p $folder
echo pending >"$CAPW_STATE/endpoint"

point() { # NAME ADDRESS
  others=$(grep -v ' # capw$' /etc/hosts)
  printf '%s\n' "$2 $1 # capw" "$others" >/etc/hosts
}

serve() { # PROGRAM RELOAD_SIGNAL ARGUMENTS
  program=$(command -v "$1") || { echo "$1 is not installed: install it, or set preparation" >&2; exit 1; }
  cat >/etc/systemd/system/capw-endpoint.service <<END
[Unit]
Description=The Kubernetes endpoint, as capw set it up
After=network-online.target
Wants=network-online.target
[Service]
ExecStart=$program $3
ExecReload=/bin/kill -$2 \$MAINPID
Restart=always
RestartSec=2
[Install]
WantedBy=multi-user.target
END
  systemctl -q enable capw-endpoint.service
  systemctl reload-or-restart capw-endpoint.service
}

case $mode in
  name) point "$1" "$2" ;;
  proxy)
    point "$1" 127.0.0.1
    shift
    {
      printf '%s\n' global '  maxconn 1000' 'listen api' "  bind 127.0.0.1:$port" '  timeout connect 3s' '  timeout client 4h' \
        '  timeout server 4h' '  option redispatch' '  option httpchk GET /readyz' '  http-check expect status 200,401,403' \
        '  default-server check check-ssl verify none inter 2s fall 2 rise 1 on-marked-down shutdown-sessions'
      for address; do echo "  server $address $address:$port"; done
    } >$folder/haproxy.cfg
    serve haproxy USR2 "-W -db -f $folder/haproxy.cfg"
    ;;
  vip)
    interface=$2
    # The network that it lies in, and not the address itself, which this host may hold by now.
    case $1 in *:*) family=-6 ;; *) family=-4 ;; esac
    [ "$interface" != - ] || interface=$(ip $family route show match "$1" | grep -v '^default\| via ' | sed -n 's/.* dev \([^ ]*\).*/\1/p;T;q')
    [ -n "$interface" ] || { echo "no interface is on the network of $1: name one in virtualIP" >&2; exit 1; }
    cat >$folder/check <<END
#!/bin/sh
curl -sk --noproxy '*' -m 3 -o /dev/null -w '%{http_code}' https://127.0.0.1:$port/readyz | grep -qE '200|401|403'
END
    chmod 755 $folder/check
    # Health raises the priority and is no condition, since kubeadm needs the address before any API server is up.
    cat >$folder/keepalived.conf <<END
global_defs {
  enable_script_security
  script_user root
}
vrrp_script api {
  script $folder/check
  interval 2
  timeout 4
  fall 2
  weight 50
  init_fail
}
vrrp_instance api {
  interface $interface
  virtual_router_id $3
  priority $4
  virtual_ipaddress {
    $1
  }
  track_script {
    api
  }
}
END
    serve keepalived HUP "-n -l -P -p /run/capw-keepalived.pid -r /run/capw-vrrp.pid -f $folder/keepalived.conf"
    ;;
esac
echo "$wanted" >"$CAPW_STATE/endpoint"
