package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/schema"
)

// described is a group version's OpenAPI, which can run to megabytes.
type described struct {
	schemas schema.Schemas
	read    time.Time
}

// Schema describes an object's kind as this cluster has it. It fails with fault.NotFound if the cluster has no such kind.
func (c *Cluster) Schema(ctx context.Context, ref plan.ObjectRef) (*schema.Schema, error) {
	if errors.Is(c.serves(ref.APIVersion), errNotServed) {
		return nil, fault.New(fault.NotFound, "%s does not serve %s.", c.name, ref.APIVersion)
	}
	c.mu.Lock()
	known := c.described[ref.APIVersion]
	c.mu.Unlock()
	if found := known.schemas.Of(ref.APIVersion, ref.Kind); found != nil && time.Since(known.read) < schemaEvery {
		return found, nil
	}
	text, err := c.get(ctx, "/openapi/v3/apis/"+ref.APIVersion)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "%s did not answer for the schema of %s (%s).", c.name, ref.APIVersion, reasonOf(err))
	}
	schemas, err := schema.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", ref.APIVersion, err)
	}
	c.mu.Lock()
	c.described[ref.APIVersion] = described{schemas, time.Now()}
	c.mu.Unlock()
	if found := schemas.Of(ref.APIVersion, ref.Kind); found != nil {
		return found, nil
	}
	return nil, fault.New(fault.NotFound, "%s has no %s in %s.", c.name, ref.Kind, ref.APIVersion)
}
