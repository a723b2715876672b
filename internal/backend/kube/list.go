package kube

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/snapshot"
)

// List visits a resource's objects once, as its feed would get them. It needs no Run.
// It fails with fault.NotFound if the cluster has no such resource, and with fault.Forbidden if Berth may not list it.
func (c *Cluster) List(ctx context.Context, r *snapshot.Resource, visit func(runtime.Object) error) error {
	if err := c.reach(ctx); err != nil {
		return fault.New(fault.Unavailable, "%s cannot be read: %s.", c.name, reasonOf(err))
	}
	f := c.feeds[slices.Index(snapshot.AllResources, r)]
	var visitErr error
	err := c.serves(r.APIVersion)
	if err == nil {
		_, err = f.source.list(ctx, func(object runtime.Object) error {
			visitErr = visit(object)
			return visitErr
		})
	}
	switch {
	case err == nil || visitErr != nil:
		return visitErr
	case errors.Is(err, errNotServed), apierrors.IsNotFound(err):
		var health snapshot.Health
		c.mu.Lock()
		defer c.mu.Unlock()
		c.explainGap(&feed{Resource: r, err: errNotServed}, &health)
		return fault.New(fault.NotFound, "%s", cmp.Or(health.NoKarpenter, health.NoKubeBlocks, c.name+" does not serve "+r.APIVersion+"."))
	case apierrors.IsForbidden(err):
		what := right{resource: resourceOf(r.APIVersion, r.Plural).GroupResource(), name: r.Only}.object()
		return fault.New(fault.Forbidden, "Berth may not list %s, so it is unknown %s.", what, r.Tells)
	default:
		return fault.New(fault.Unavailable, "%s did not answer for %s (%s).", c.name, r.Plural, reasonOf(err))
	}
}

// reach learns what the cluster serves, unless a probe has.
func (c *Cluster) reach(ctx context.Context) error {
	c.mu.Lock()
	served, err := c.served, c.probeErr
	c.mu.Unlock()
	if served != nil || c.client == nil {
		return err
	}
	served, err = c.groupVersions(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.served = served
	return err
}
