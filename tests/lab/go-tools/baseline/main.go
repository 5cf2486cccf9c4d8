// The native provider that `cargo xtask bench fleet` holds capw against.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// As many as capw has by default.
const workers = 128

func main() {
	server := flag.String("server", "", "the backend's URL")
	namespace := flag.String("namespace", "", "the namespace to serve")
	isTuned := flag.Bool("tuned", false, "write as capw does, without Cluster API's helpers")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	log.Fatal(run(*server, *namespace, *isTuned))
}

func run(server, namespace string, isTuned bool) error {
	scheme := runtime.NewScheme()
	known := runtime.NewSchemeBuilder(corev1.AddToScheme, clusterv1.AddToScheme)
	if err := known.AddToScheme(scheme); err != nil {
		return err
	}
	scheme.AddKnownTypes(groupVersion, &FleetMachine{}, &FleetMachineList{})
	metav1.AddToGroupVersion(scheme, groupVersion)

	config := ctrl.GetConfigOrDie()
	config.QPS = -1
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultNamespaces: map[string]cache.Config{namespace: {}},
			DefaultTransform:  cache.TransformStripManagedFields(),
		},
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
	})
	if err != nil {
		return err
	}
	connections := &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: workers}}
	provider := provider{Client: manager.GetClient(), server: server, connections: connections}
	var reconciler reconcile.Reconciler = &byTheBook{provider}
	if isTuned {
		reconciler = &tuned{provider: provider}
	}

	ofCluster, err := util.ClusterToTypedObjectsMapper(manager.GetClient(), &FleetMachineList{}, scheme)
	if err != nil {
		return err
	}
	ofMachine := util.MachineToInfrastructureMapFunc(groupVersion.WithKind("FleetMachine"))
	clusterChanges := predicates.ClusterPausedTransitionsOrInfrastructureProvisioned(scheme, ctrl.Log)
	err = ctrl.NewControllerManagedBy(manager).
		For(&FleetMachine{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(ofMachine)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(ofCluster), builder.WithPredicates(clusterChanges)).
		Complete(reconciler)
	if err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
