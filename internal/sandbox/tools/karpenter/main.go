// Command karpenter runs Karpenter's own controllers on its kwok provider.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"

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
	return op.Run(ctx, kwok.NewCloudProvider(ctx, op.GetClient(), catalogue))
}
