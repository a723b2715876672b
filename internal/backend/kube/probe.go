package kube

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/planner/schema"
	"github.com/berth-dev/berth/internal/snapshot"
)

const (
	probeEvery   = 2 * time.Second
	probeTimeout = 5 * time.Second
	schemaEvery  = 30 * time.Second
)

// probe asks for the API groups, over and over. A quiet watch looks the same as a dead one,
// so this is what tells that the cluster is still there; it also notices CRDs installed later.
func (c *Cluster) probe(ctx context.Context, reached func()) {
	var schemaDue time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		served, err := c.groupVersions(ctx)
		if slices.Contains(served, snapshot.KarpenterAPIVersion) && time.Now().After(schemaDue) && c.readSchema(ctx) {
			schemaDue = time.Now().Add(schemaEvery)
		}
		c.mu.Lock()
		c.probeErr = err
		if err == nil {
			c.served = served
		}
		c.health() // keeps lastLive fresh while nobody is looking
		c.mu.Unlock()
		if err == nil {
			reached()
		}
	}, probeEvery)
}

func (c *Cluster) get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return c.client.RESTClient().Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON).MaxRetries(0).Do(ctx).Raw()
}

func (c *Cluster) groupVersions(ctx context.Context) ([]string, error) {
	body, err := c.get(ctx, "/apis")
	if err != nil {
		return nil, err
	}
	var groups metav1.APIGroupList
	if err := json.Unmarshal(body, &groups); err != nil {
		return nil, err
	}
	return append(metav1.ExtractGroupVersions(&groups), "v1"), nil
}

// readSchema learns what this cluster's NodePool offers. OpenAPI, unlike the CRD itself, is open to every account.
func (c *Cluster) readSchema(ctx context.Context) (ok bool) {
	body, err := c.get(ctx, "/openapi/v3/apis/"+snapshot.KarpenterAPIVersion)
	if err != nil {
		return false
	}
	schemas, _ := schema.Parse(body) // What does not decode stays unknown, and the dry run has the last word.
	pools := schemas.Of(snapshot.KarpenterAPIVersion, snapshot.PoolKind)
	if pools == nil {
		return false
	}
	choices := pools.PoolChoices()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schema = choices
	return true
}

// serves says why a group version cannot be read now.
func (c *Cluster) serves(groupVersion string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !slices.Contains(c.served, groupVersion):
		return errNotServed
	case c.probeErr != nil:
		return problem(reasonOf(c.probeErr)) // Not wrapped: its status says nothing of the feed's own resource.
	default:
		return nil
	}
}
