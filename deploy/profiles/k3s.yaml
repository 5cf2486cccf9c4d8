# k3s-ansible 1.2. Give runner.image, or a control node, with git, Ansible and the collections that it requires.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: AnsibleProfile
metadata:
  name: k3s
spec:
  git: {url: "https://github.com/k3s-io/k3s-ansible.git", ref: 1.2.2}
  kubeconfig: /etc/rancher/k3s/k3s.yaml
  groups:
    controlPlane: [server]
    worker: [agent]
    all: [k3s_cluster]
  hostVars:
    # k3s would otherwise give each Node a provider ID of its own.
    server_config_yaml: >-
      {{ {'node-ip': capw_address, 'disable-cloud-controller': true, 'cluster-domain': capw_dns_domain,
          'cluster-cidr': capw_pod_cidrs | join(',') or '10.42.0.0/16',
          'service-cidr': capw_service_cidrs | join(',') or '10.43.0.0/16'} | to_nice_yaml }}
    agent_config_yaml: "{{ {'node-ip': capw_address} | to_nice_yaml }}"
  vars:
    k3s_version: "{{ capw_version if '+' in capw_version else capw_version + '+k3s1' }}"
    api_endpoint: "{{ capw_endpoint_host }}"
    api_port: "{{ capw_endpoint_port }}"
    token: "{{ capw_token }}"
    # The default would merge this cluster into the runner's own kubeconfig.
    kubeconfig: "{{ lookup('env', 'CAPW_WORK') }}/kubeconfig"
  files:
    # k3s takes a server out of etcd when its Node goes.
    delete-node.yml: |
      - hosts: server[0]
        gather_facts: false
        tasks:
          - name: Delete the Node
            ansible.builtin.shell: >-
              k3s kubectl get nodes -o jsonpath='{range .items[*]}{.metadata.name} {.spec.providerID}{"\n"}{end}' |
              awk '$2 == ENVIRON["ID"] {print $1}' | xargs -r k3s kubectl delete node
            environment:
              PATH: /usr/local/bin:/usr/bin:/bin
              ID: "{{ hostvars[capw_targets[0]].capw_provider_id }}"
  steps:
    create:
      - playbook: playbooks/site.yml
    addControlPlane:
      - playbook: playbooks/site.yml
    addWorkers:
      - {playbook: playbooks/site.yml, limit: Targets}
    remove:
      - playbook: delete-node.yml
      - {playbook: playbooks/reset.yml, limit: Targets, ifReachable: true}
    upgrade:
      - playbook: playbooks/upgrade.yml
    reset:
      - playbook: playbooks/reset.yml
