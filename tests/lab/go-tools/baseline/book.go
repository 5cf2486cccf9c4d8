package main

import (
	"context"
	"errors"
	"net/http"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/finalizers"
	"sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/cluster-api/util/paused"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// byTheBook uses Cluster API's finalizer, pause, condition and patch helpers, as its book teaches.
type byTheBook struct{ provider }

func (r *byTheBook) Reconcile(ctx context.Context, request ctrl.Request) (_ ctrl.Result, failure error) {
	own := &FleetMachine{}
	if err := r.Get(ctx, request.NamespacedName, own); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if added, err := finalizers.EnsureFinalizer(ctx, r, own, finalizer); added || err != nil {
		return ctrl.Result{}, err
	}
	machine, cluster, err := r.owners(ctx, own)
	if cluster == nil {
		return ctrl.Result{}, err
	}
	helper, err := patch.NewHelper(own, r)
	if err != nil {
		return ctrl.Result{}, err
	}
	if isPaused, again, err := paused.EnsurePausedCondition(ctx, r, cluster, own); isPaused || again || err != nil {
		return ctrl.Result{}, err
	}
	defer func() {
		owned := patch.WithOwnedConditions{Conditions: []string{clusterv1.ReadyCondition, clusterv1.PausedCondition}}
		failure = errors.Join(failure, helper.Patch(ctx, own, owned))
	}()

	if own.DeletionTimestamp.IsZero() {
		return settled, r.converge(ctx, own, machine, cluster)
	}
	if _, err := r.call(ctx, http.MethodDelete, own, nil); err != nil {
		return ctrl.Result{}, err
	}
	controllerutil.RemoveFinalizer(own, finalizer)
	return ctrl.Result{}, nil
}
