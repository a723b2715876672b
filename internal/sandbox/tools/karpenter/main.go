// Command karpenter runs Karpenter's own controllers on its kwok provider.
//
// The upstream binary serves metrics and probes on every interface and cannot be told
// otherwise. This one wires up the same controllers and listens on nothing.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/go-logr/zapr"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "karpenter:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx := injection.WithOptionsOrDie(context.Background(), options.Injectables...)
	logger := zapr.NewLogger(logging.NewLogger(ctx, "controller"))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	ctx = ctrl.LoggerInto(ctx, logger)

	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("load kubeconfig: %w", err)
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Logger:      logging.IgnoreDebugEvents(logger),
		Metrics:     metrics.Options{BindAddress: "0"},
		BaseContext: func() context.Context { return ctx },
	})
	if err != nil {
		return fmt.Errorf("create manager: %w", err)
	}
	if err := addIndexes(ctx, manager.GetFieldIndexer()); err != nil {
		return fmt.Errorf("add indexes: %w", err)
	}

	catalogue, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		return fmt.Errorf("load instance types: %w", err)
	}
	var (
		kube     = manager.GetClient()
		wall     = clock.RealClock{}
		provider = kwok.NewCloudProvider(ctx, kube, catalogue)
		//nolint:staticcheck // Karpenter's recorder still takes the old events API.
		recorder = events.NewRecorder(manager.GetEventRecorderFor("karpenter"))
		cluster  = state.NewCluster(wall, kube, provider)
		overlays = nodeoverlay.NewInstanceTypeStore()
	)
	for _, c := range controllers.NewControllers(ctx, manager, wall, kube, recorder, provider, provider, cluster, overlays) {
		if err := c.Register(ctx, manager); err != nil {
			return fmt.Errorf("register %T: %w", c, err)
		}
	}
	return manager.Start(ctx)
}
