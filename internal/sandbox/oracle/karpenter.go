package oracle

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

// Karpenter acts on a world, and pods go where its scheduler says.
type Karpenter struct {
	world *World
	cloud cloud

	ctx         context.Context
	state       *state.Cluster
	provisioner *provisioning.Provisioner
	// Spent is the hourly price of the nodes that it has launched.
	Spent float64
}

type silence struct{}

func (silence) Publish(...events.Event) {}

// Start takes the world's pools and classes as they are now.
func Start(ctx context.Context, w *World) (*Karpenter, error) {
	cluster, err := w.Snapshot()
	if err != nil {
		return nil, err
	}
	ctx = options.ToContext(log.IntoContext(ctx, logr.Discard()), &options.Options{
		PreferencePolicy: options.PreferencePolicyRespect, MinValuesPolicy: options.MinValuesPolicyStrict, IgnoreDRARequests: true,
	})
	k := &Karpenter{world: w, cloud: newCloud(cluster), ctx: ctx}
	return k, k.sync()
}

// sync does the work of Karpenter's informers.
func (k *Karpenter) sync() error {
	client := reader{World: k.world}
	k.state = state.NewCluster(clock.RealClock{}, client, k.cloud)
	k.provisioner = provisioning.NewProvisioner(client, silence{}, k.cloud, k.state, clock.RealClock{}, nil, nil)
	var errs []error
	for name, node := range k.world.nodes {
		k.state.UpdateNodeClaim(k.world.claims[name])
		errs = append(errs, k.state.UpdateNode(k.ctx, node))
	}
	for _, pod := range k.world.Pods {
		if pod.Spec.NodeName != "" && pod.Spec.Affinity != nil {
			errs = append(errs, k.state.UpdatePod(k.ctx, pod))
		}
	}
	return errors.Join(errs...)
}

// Solve is one round of the scheduler on some pods. It changes nothing.
func (k *Karpenter) Solve(pods []*corev1.Pod) (scheduling.Results, error) {
	scheduler, err := k.provisioner.NewScheduler(k.ctx, pods, k.state.DeepCopyNodes(), nil)
	if err != nil {
		return scheduling.Results{}, fmt.Errorf("make a scheduler: %w", err)
	}
	results, err := scheduler.Solve(k.ctx, pods)
	return results.TruncateInstanceTypes(k.ctx, scheduling.MaxInstanceTypes), err
}
