package main

import (
	"context"
	"net/http"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// tuned writes the finalizer with the provider ID, then the status once, and does not act on its own writes.
type tuned struct {
	provider
	// For each object, the resourceVersion of our last write and that of its Machine then.
	handled sync.Map
}

type versions struct{ own, machine uint64 }

func version(object metav1.Object) uint64 {
	number, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return number
}

func (r *tuned) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	own := &FleetMachine{}
	if err := r.Get(ctx, request.NamespacedName, own); err != nil {
		r.handled.Delete(request)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	machine, cluster, err := r.owners(ctx, own)
	if cluster == nil || annotations.IsPaused(cluster, own) {
		return ctrl.Result{}, err
	}
	if last, found := r.handled.Load(request); found {
		if last := last.(versions); version(own) < last.own || last == (versions{version(own), version(machine)}) {
			return settled, nil
		}
	}
	if err := r.write(ctx, own, machine, cluster); err != nil {
		return ctrl.Result{}, err
	}
	r.handled.Store(request, versions{version(own), version(machine)})
	return settled, nil
}

func (r *tuned) write(ctx context.Context, own *FleetMachine, machine *clusterv1.Machine, cluster *clusterv1.Cluster) error {
	before := own.deepCopy()
	change := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	if !own.DeletionTimestamp.IsZero() {
		if _, err := r.call(ctx, http.MethodDelete, own, nil); err != nil {
			return err
		}
		controllerutil.RemoveFinalizer(own, finalizer)
		return r.Patch(ctx, own, change)
	}
	if controllerutil.AddFinalizer(own, finalizer) {
		own.Spec.ProviderID = providerID(own)
		if err := r.Patch(ctx, own, change); err != nil {
			return err
		}
	}
	conditions.Set(own, metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason})
	if err := r.converge(ctx, own, machine, cluster); err != nil || equality.Semantic.DeepEqual(own.Status, before.Status) {
		return err
	}
	return r.Status().Update(ctx, own)
}
