# Kubespray 2.31. Raise the image by one minor release at a time, as Kubespray demands.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: AnsibleProfile
metadata:
  name: kubespray
spec:
  image: quay.io/kubespray/kubespray:v2.31.0
  path: /kubespray
  kubeconfig: /etc/kubernetes/admin.conf
  groups:
    controlPlane: [kube_control_plane, etcd]
    worker: [kube_node]
  hostVars:
    ip: "{{ capw_address }}"
  vars:
    kube_version: "{{ capw_version[1:] }}"
    kube_apiserver_port: "{{ capw_api_port }}"
    supplementary_addresses_in_ssl_keys: ["{{ capw_endpoint_host }}"]
    # cluster_name is Kubespray's word for the DNS domain.
    cluster_name: "{{ capw_dns_domain }}"
    kube_pods_subnet: "{{ capw_pod_cidrs | reject('search', ':') | first | default('10.233.64.0/18') }}"
    kube_service_addresses: "{{ capw_service_cidrs | reject('search', ':') | first | default('10.233.0.0/18') }}"
    kube_pods_subnet_ipv6: "{{ capw_pod_cidrs | select('search', ':') | first | default('fd85:ee78:d8a6:8607::1:0/112') }}"
    kube_service_addresses_ipv6: "{{ capw_service_cidrs | select('search', ':') | first | default('fd85:ee78:d8a6:8607::1000/116') }}"
    ipv4_stack: "{{ not capw_pod_cidrs or capw_pod_cidrs | reject('search', ':') | list | length > 0 }}"
    ipv6_stack: "{{ capw_pod_cidrs | select('search', ':') | list | length > 0 }}"
    kubeadm_certificate_key: "{{ capw_token }}"
    unsafe_show_logs: false
  files:
    # Joining nodes read the API server's address here, and Kubespray leaves it at the old first host's.
    point-cluster-info.yml: |
      - hosts: kube_control_plane[0]
        gather_facts: false
        tasks:
          - name: Point cluster-info at the new first control plane
            when: loadbalancer_apiserver is not defined
            ansible.builtin.shell: >-
              kubectl -n kube-public get configmap cluster-info -o yaml |
              sed "s|server: https://[^ \\\\]*|server: $SERVER|" | kubectl replace -f -
            environment:
              KUBECONFIG: /etc/kubernetes/admin.conf
              PATH: "{{ bin_dir | default('/usr/local/bin') }}:/usr/bin:/bin"
              SERVER: "https://{{ '[%s]' % ip if ':' in ip else ip }}:{{ capw_api_port }}"
  steps:
    create:
      - playbook: cluster.yml
    addControlPlane:
      # etcd has an even number of members while one is replaced.
      - {playbook: cluster.yml, vars: {ignore_assert_errors: true}}
    addWorkers:
      - playbook: playbooks/facts.yml
      - {playbook: scale.yml, limit: Targets, vars: {ignore_assert_errors: true}}
    promote:
      - {playbook: cluster.yml, ifReachable: true, vars: {ignore_assert_errors: true}}
      - playbook: point-cluster-info.yml
    remove:
      - playbook: remove-node.yml
        vars:
          node: "{{ capw_targets | join(',') }}"
          skip_confirmation: true
          ignore_assert_errors: true
          reset_nodes: "{{ capw_reachable }}"
          allow_ungraceful_removal: true
    upgrade:
      - playbook: upgrade-cluster.yml
    reset:
      - {playbook: reset.yml, vars: {reset_confirmation: "yes"}}
