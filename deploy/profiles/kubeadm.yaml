# kubeadm 1.31 or later, on hosts that have it, a kubelet, a container runtime and Python. It installs no network plugin.
# Its variables: kube_mirror, kube_image_repository, and kube_proxy_config and kubelet_config, which are mappings.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: AnsibleProfile
metadata:
  name: kubeadm
spec:
  kubeconfig: /etc/kubernetes/admin.conf
  groups:
    controlPlane: [control_plane]
    worker: [workers]
  vars:
    endpoint: "{{ '[%s]' % capw_endpoint_host if ':' in capw_endpoint_host else capw_endpoint_host }}:{{ capw_endpoint_port }}"
    first: "{{ groups.control_plane[0] }}"
    kubectl: kubectl --kubeconfig /etc/kubernetes/admin.conf
    registration:
      name: "{{ inventory_hostname }}"
      kubeletExtraArgs: [{name: node-ip, value: "{{ capw_address }}"}]
    # The upstream site and the Kubernetes names of the architectures.
    release: "{{ kube_mirror | default('https://dl.k8s.io') }}/release/{{ capw_version }}/bin/linux"
    architectures: {x86_64: amd64, aarch64: arm64}
  steps:
    create: [playbook: create.yml]
    addControlPlane: [playbook: join.yml]
    addWorkers: [playbook: join.yml]
    remove: [playbook: remove.yml, {playbook: reset.yml, limit: Targets, ifReachable: true}]
    upgrade: [playbook: upgrade.yml]
    reset: [playbook: reset.yml]
  files:
    programs.yml: |
      - name: Find the programs that are of another version
        ansible.builtin.shell: |
          uname -m
          [ "$(kubeadm version -o short)" = "$VERSION" ] || command -v kubeadm
          [ "$(kubelet --version)" = "Kubernetes $VERSION" ] || command -v kubelet
          kubectl version --client | grep -qxF "Client Version: $VERSION" || command -v kubectl
        environment: {VERSION: "{{ capw_version }}"}
        register: found
        changed_when: false
      - name: Replace them
        vars: {url: "{{ release }}/{{ architectures[found.stdout_lines[0]] }}/{{ item | basename }}"}
        ansible.builtin.get_url:
          url: "{{ url }}"
          checksum: "sha256:{{ url }}.sha256"
          dest: "{{ item }}"
          mode: "0755"
        loop: "{{ found.stdout_lines[1:] }}"
    run-kubeadm.yml: |
      - name: Write kubeadm's configuration
        ansible.builtin.copy:
          content: "{% for it in documents %}---\n{{ it | to_json }}\n{% endfor %}"
          dest: /run/kubeadm.yaml
          mode: "0600"
        no_log: true
      # An attempt that failed leaves what the next would trip over.
      - name: Run kubeadm {{ verb }}
        ansible.builtin.shell: |
          [ ! -e /etc/kubernetes/manifests/kube-apiserver.yaml ] && [ ! -e /etc/kubernetes/kubelet.conf ] || kubeadm reset --force
          kubeadm {{ verb }} --config /run/kubeadm.yaml && rm /run/kubeadm.yaml && touch /etc/kubernetes/joined
        args: {creates: /etc/kubernetes/joined}
    create.yml: |
      - name: Create the cluster
        hosts: control_plane[0]
        gather_facts: false
        vars:
          verb: init --skip-token-print
          documents:
            - apiVersion: kubeadm.k8s.io/v1beta4
              kind: InitConfiguration
              nodeRegistration: "{{ registration }}"
              localAPIEndpoint: "{{ {'advertiseAddress': capw_address, 'bindPort': capw_api_port} }}"
            - apiVersion: kubeadm.k8s.io/v1beta4
              kind: ClusterConfiguration
              kubernetesVersion: "{{ capw_version }}"
              controlPlaneEndpoint: "{{ endpoint }}"
              imageRepository: "{{ kube_image_repository | default('registry.k8s.io') }}"
              networking:
                dnsDomain: "{{ capw_dns_domain }}"
                podSubnet: "{{ capw_pod_cidrs | join(',') }}"
                serviceSubnet: "{{ capw_service_cidrs | join(',') }}"
            - "{{ dict(kube_proxy_config | default({}), apiVersion='kubeproxy.config.k8s.io/v1alpha1', kind='KubeProxyConfiguration') }}"
            - "{{ dict(kubelet_config | default({}), apiVersion='kubelet.config.k8s.io/v1beta1', kind='KubeletConfiguration') }}"
        tasks:
          - ansible.builtin.import_tasks: programs.yml
          - ansible.builtin.import_tasks: run-kubeadm.yml
    join.yml: |
      - name: Invite the new hosts
        hosts: control_plane[0]
        gather_facts: false
        tasks:
          - name: Make a token
            ansible.builtin.command: kubeadm token create --ttl 1h --print-join-command
            register: invitation
            no_log: true
          - name: Share the authorities
            when: capw_targets | intersect(groups.control_plane)
            ansible.builtin.command: kubeadm init phase upload-certs --upload-certs --config /dev/stdin --skip-certificate-key-print
            args:
              stdin: "{{ {'apiVersion': 'kubeadm.k8s.io/v1beta4', 'kind': 'InitConfiguration', 'certificateKey': capw_token} | to_json }}"
            no_log: true
      - name: Join
        hosts: "{{ capw_targets }}"
        gather_facts: false
        serial: "{{ 1 if capw_targets | intersect(groups.control_plane) else 0 }}"
        vars:
          verb: join
          words: "{{ hostvars[first].invitation.stdout.split() }}"
          worker:
            apiVersion: kubeadm.k8s.io/v1beta4
            kind: JoinConfiguration
            nodeRegistration: "{{ registration }}"
            discovery:
              bootstrapToken: {apiServerEndpoint: "{{ endpoint }}", token: "{{ words[4] }}", caCertHashes: ["{{ words[6] }}"]}
          member:
            certificateKey: "{{ capw_token }}"
            localAPIEndpoint: "{{ {'advertiseAddress': capw_address, 'bindPort': capw_api_port} }}"
          documents: ["{{ dict(worker, controlPlane=member) if 'control_plane' in group_names else worker }}"]
        tasks:
          - ansible.builtin.import_tasks: programs.yml
          - ansible.builtin.import_tasks: run-kubeadm.yml
    remove.yml: |
      # By name, from a host that stays, so that the one that leaves need not answer.
      - name: Take the host out of etcd
        hosts: control_plane[0]
        gather_facts: false
        module_defaults:
          ansible.builtin.uri:
            method: POST
            body_format: json
            use_proxy: false
            ca_path: /etc/kubernetes/pki/etcd/ca.crt
            client_cert: /etc/kubernetes/pki/etcd/healthcheck-client.crt
            client_key: /etc/kubernetes/pki/etcd/healthcheck-client.key
        tasks:
          - when: capw_targets | intersect(groups.control_plane)
            block:
              - name: List etcd's members
                ansible.builtin.uri: {url: "https://127.0.0.1:2379/v3/cluster/member/list", body: "{}"}
                register: listed
              - name: Remove it
                ansible.builtin.uri: {url: "https://127.0.0.1:2379/v3/cluster/member/remove", body: {ID: "{{ item.ID }}"}}
                loop: "{{ listed.json.members | selectattr('name', 'defined') | selectattr('name', 'in', capw_targets) | list }}"
                register: removed
                until: removed.status == 200
                retries: 10
                delay: 2
    reset.yml: |
      - name: Reset
        hosts: all
        gather_facts: false
        ignore_unreachable: true
        tasks:
          - name: Run kubeadm reset
            ansible.builtin.shell: kubeadm reset --force --skip-phases remove-etcd-member && rm -rf /etc/kubernetes/joined /var/lib/etcd/member
    upgrade.yml: |
      - name: Upgrade
        hosts: control_plane:workers
        gather_facts: false
        serial: 1
        any_errors_fatal: true
        tasks:
          - ansible.builtin.import_tasks: programs.yml
          - name: Run kubeadm upgrade
            ansible.builtin.command:
              argv: "{{ ['kubeadm', 'upgrade'] + (['apply', '--yes', capw_version] if inventory_hostname == first else ['node']) }}"
          - name: Drain the Node
            ansible.builtin.command: "{{ kubectl }} drain {{ inventory_hostname }} --ignore-daemonsets --delete-emptydir-data --force --timeout 5m"
            delegate_to: "{{ first }}"
          - name: Restart the kubelet
            ansible.builtin.systemd: {name: kubelet, state: restarted}
          - name: Let the Node take Pods again
            ansible.builtin.shell: >-
              {{ kubectl }} wait node/{{ inventory_hostname }} --for jsonpath={.status.nodeInfo.kubeletVersion}={{ capw_version | quote }} &&
              {{ kubectl }} uncordon {{ inventory_hostname }}
            delegate_to: "{{ first }}"
            register: back
            until: back.rc == 0
            retries: 20
            delay: 3
          # A kubelet of a new minor version replaces the static Pods, some seconds after it has started.
          - name: Wait for a steady API server
            when: "'control_plane' in group_names"
            ansible.builtin.shell: |
              for _ in $(seq 15); do
                {{ kubectl }} --server https://localhost:{{ capw_api_port }} --tls-server-name kubernetes --request-timeout 5s get --raw /readyz || exit
                sleep 1
              done
            register: steady
            until: steady.rc == 0
            retries: 60
            delay: 3
