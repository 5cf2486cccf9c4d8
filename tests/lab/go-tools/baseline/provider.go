package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const finalizer = "fleet.infrastructure.cluster.x-k8s.io"

var settled = ctrl.Result{RequeueAfter: 10 * time.Minute}

// provider is the work that both reconcilers do.
type provider struct {
	client.Client
	server      string
	connections *http.Client
}

// owners returns no Cluster while the object has no Machine.
func (p *provider) owners(ctx context.Context, own *FleetMachine) (*clusterv1.Machine, *clusterv1.Cluster, error) {
	machine, err := util.GetOwnerMachine(ctx, p, own.ObjectMeta)
	if err != nil || machine == nil {
		return nil, nil, err
	}
	cluster, err := util.GetClusterFromMetadata(ctx, p, machine.ObjectMeta)
	return machine, cluster, err
}

func providerID(own *FleetMachine) string { return "fleet://" + own.Namespace + "/" + own.Name }

func setReady(own *FleetMachine, status metav1.ConditionStatus, reason string) {
	conditions.Set(own, metav1.Condition{Type: clusterv1.ReadyCondition, Status: status, Reason: reason})
}

// converge makes the server or checks it, and changes only the object in memory.
func (p *provider) converge(ctx context.Context, own *FleetMachine, machine *clusterv1.Machine, cluster *clusterv1.Cluster) error {
	if !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) {
		setReady(own, metav1.ConditionFalse, clusterv1.WaitingForClusterInfrastructureReadyReason)
		return nil
	}
	if machine.Spec.Bootstrap.DataSecretName == nil {
		setReady(own, metav1.ConditionFalse, clusterv1.WaitingForBootstrapDataReason)
		return nil
	}
	method, body := http.MethodGet, []byte(nil)
	if !own.Status.Initialization.Provisioned {
		secret := &corev1.Secret{}
		err := p.Get(ctx, client.ObjectKey{Namespace: own.Namespace, Name: *machine.Spec.Bootstrap.DataSecretName}, secret)
		if err != nil {
			return err
		}
		method = http.MethodPost
		if body, err = json.Marshal(map[string]string{"size": own.Spec.Size, "userData": string(secret.Data["value"])}); err != nil {
			return err
		}
	}
	address, err := p.call(ctx, method, own, body)
	if err != nil {
		return err
	}
	own.Spec.ProviderID = providerID(own)
	own.Status.Addresses = []clusterv1.MachineAddress{{Type: clusterv1.MachineInternalIP, Address: address}}
	own.Status.Initialization.Provisioned = true
	setReady(own, metav1.ConditionTrue, clusterv1.ReadyReason)
	return nil
}

// call returns the server's address.
func (p *provider) call(ctx context.Context, method string, own *FleetMachine, body []byte) (string, error) {
	url := p.server + "/servers/" + own.Namespace + "/" + own.Name
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := p.connections.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	var server struct{ Address string }
	err = json.NewDecoder(response.Body).Decode(&server)
	return server.Address, err
}
