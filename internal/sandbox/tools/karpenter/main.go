// Command karpenter runs Karpenter's own controllers on its kwok provider.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/sandbox/tools/operator"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "karpenter:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, op, err := operator.New()
	if err != nil {
		return err
	}
	catalogue, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		return fmt.Errorf("load instance types: %w", err)
	}
	// The offerings of a zone or a capacity type that is named here stay listed, and cannot be launched.
	lost := strings.Fields(os.Getenv("SANDBOX_OUTAGE"))
	for _, instanceType := range catalogue {
		for _, offering := range instanceType.Offerings {
			offering.Available = !slices.Contains(lost, offering.Zone()) && !slices.Contains(lost, offering.CapacityType())
		}
	}
	return op.Run(ctx, short{kwok.NewCloudProvider(ctx, op.GetClient(), catalogue), catalogue, op.NoteIdle})
}

// short refuses a launch for which no offering is available, as a cloud does. kwok's provider would panic.
type short struct {
	cloudprovider.CloudProvider
	catalogue []*cloudprovider.InstanceType
	// noteIdle is told of each refusal: while spot is lost, Karpenter tries to consolidate onto it for ever.
	noteIdle func() error
}

func (s short) Create(ctx context.Context, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, error) {
	asked := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	if slices.ContainsFunc(s.catalogue, func(t *cloudprovider.InstanceType) bool { return t.Offerings.Available().HasCompatible(asked) }) {
		return s.CloudProvider.Create(ctx, claim)
	}
	return nil, cmp.Or[error](s.noteIdle(), cloudprovider.NewInsufficientCapacityError(errors.New("no offering is available")))
}
