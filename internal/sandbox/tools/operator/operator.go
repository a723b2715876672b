// Package operator runs Karpenter's controllers on a cloud provider.
//
// The upstream operator serves metrics and probes on every interface and cannot be told
// otherwise. This one wires up the same controllers and listens on nothing.
package operator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/awslabs/operatorpkg/controller"
	"github.com/go-logr/zapr"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

// Operator has what a provider is built from.
type Operator struct {
	ctrl.Manager
	Clock    clock.Clock
	Recorder events.Recorder
	Overlays *nodeoverlay.InstanceTypeStore

	stateClock clock.Clock
	// idle grows by a byte each time that Karpenter achieves nothing. It is nil on the real clock.
	idle *os.File
}

// NoteIdle counts a pass in which Karpenter has achieved nothing.
func (o Operator) NoteIdle() (err error) {
	if o.idle != nil {
		_, err = o.idle.WriteString(".")
	}
	return err
}

// New reads the flags, which the context then holds, KUBECONFIG and SANDBOX_SPEED.
func New() (context.Context, Operator, error) {
	ctx := injection.WithOptionsOrDie(context.Background(), options.Injectables...)
	logger := zapr.NewLogger(logging.NewLogger(ctx, "controller"))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	ctx = ctrl.LoggerInto(ctx, logger)

	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, Operator{}, fmt.Errorf("load kubeconfig: %w", err)
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Logger:      logging.IgnoreDebugEvents(logger),
		Metrics:     metrics.Options{BindAddress: "0"},
		BaseContext: func() context.Context { return ctx },
	})
	if err != nil {
		return nil, Operator{}, fmt.Errorf("create manager: %w", err)
	}
	if err := addIndexes(ctx, manager.GetFieldIndexer()); err != nil {
		return nil, Operator{}, fmt.Errorf("add indexes: %w", err)
	}
	o := Operator{
		Manager: manager,
		Clock:   clock.RealClock{},
		//nolint:staticcheck // Karpenter's recorder still takes the old events API.
		Recorder: events.NewRecorder(manager.GetEventRecorderFor("karpenter")),
		Overlays: nodeoverlay.NewInstanceTypeStore(),

		stateClock: clock.RealClock{},
	}
	if speed, _ := strconv.Atoi(os.Getenv("SANDBOX_SPEED")); speed > 0 { // It is unset for the real clock.
		err = o.hurry(ctx, speed)
	}
	return ctx, o, err
}

// hurry makes Karpenter's short waits that many times shorter.
func (o *Operator) hurry(ctx context.Context, speed int) error {
	idle, err := os.Create(filepath.Join(os.Getenv("HOME"), "idle-passes"))
	if err != nil {
		return err
	}
	fast := &fastClock{speed: time.Duration(speed)}
	o.idle = idle
	o.Clock, o.Manager = fast, fastManager{Manager: o.Manager, clock: fast, noteIdle: o.NoteIdle}
	o.stateClock = nominatingClock{fastClock: fast, window: max(2*options.FromContext(ctx).BatchMaxDuration, 10*time.Second)}
	return nil
}

// Run runs Karpenter's controllers and the provider's own, until one fails.
func (o Operator) Run(ctx context.Context, provider cloudprovider.CloudProvider, own ...controller.Controller) error {
	kube := o.GetClient()
	overlaid := overlay.Decorate(provider, kube, o.Overlays)
	cluster := state.NewCluster(o.stateClock, kube, overlaid)
	core := controllers.NewControllers(ctx, o.Manager, o.Clock, kube, o.Recorder, overlaid, provider, cluster, o.Overlays)
	for _, c := range append(core, own...) {
		if err := c.Register(ctx, o.Manager); err != nil {
			return fmt.Errorf("register %T: %w", c, err)
		}
	}
	return o.Start(ctx)
}
