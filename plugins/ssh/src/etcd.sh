# shellcheck shell=sh disable=SC2154,SC2034 # it continues the preparation program
step="starting etcd" pki=/etc/capw/etcd
put /etc/systemd/system/capw-etcd.service 644 "[Unit]
Description=etcd, as capw set it up
After=network-online.target
Wants=network-online.target
[Service]
ExecStart=/usr/local/bin/etcd --name $member --data-dir /var/lib/etcd \\
  --initial-cluster $members --initial-cluster-token $token \\
  --listen-client-urls https://$address:2379,https://127.0.0.1:2379 --advertise-client-urls https://$address:2379 \\
  --listen-peer-urls https://$address:2380 --initial-advertise-peer-urls https://$address:2380 \\
  --client-cert-auth --trusted-ca-file $pki/ca.crt --cert-file $pki/member.crt --key-file $pki/member.key \\
  --peer-client-cert-auth --peer-trusted-ca-file $pki/ca.crt --peer-cert-file $pki/member.crt --peer-key-file $pki/member.key
Restart=always
RestartSec=2
[Install]
WantedBy=multi-user.target" || :
install -d -m 700 /var/lib/etcd
systemctl -q enable capw-etcd.service
systemctl restart capw-etcd.service
