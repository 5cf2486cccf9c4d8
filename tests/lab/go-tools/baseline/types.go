package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

var groupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}

// FleetMachine is the kind that the plugin in tests/fleet describes. Both are served through one CRD.
type FleetMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec,omitzero"`
	Status            Status `json:"status,omitzero"`
}

type Spec struct {
	Size       string `json:"size,omitempty"`
	ProviderID string `json:"providerID,omitempty"`
}

type Status struct {
	Initialization Initialization             `json:"initialization,omitzero"`
	Addresses      []clusterv1.MachineAddress `json:"addresses,omitempty"`
	Conditions     []metav1.Condition         `json:"conditions,omitempty"`
}

type Initialization struct {
	Provisioned bool `json:"provisioned,omitempty"`
}

type FleetMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FleetMachine `json:"items"`
}

func (m *FleetMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

func (m *FleetMachine) SetConditions(conditions []metav1.Condition) { m.Status.Conditions = conditions }

func (m *FleetMachine) deepCopy() *FleetMachine {
	out := *m
	m.DeepCopyInto(&out.ObjectMeta)
	out.Status.Addresses = slices.Clone(m.Status.Addresses)
	out.Status.Conditions = slices.Clone(m.Status.Conditions)
	return &out
}

func (m *FleetMachine) DeepCopyObject() runtime.Object { return m.deepCopy() }

func (l *FleetMachineList) DeepCopyObject() runtime.Object {
	out := &FleetMachineList{TypeMeta: l.TypeMeta, Items: make([]FleetMachine, len(l.Items))}
	l.DeepCopyInto(&out.ListMeta)
	for index := range l.Items {
		out.Items[index] = *l.Items[index].deepCopy()
	}
	return out
}
