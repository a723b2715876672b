package aks

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// object is a managed cluster in the shape of a Kubernetes object, with only what Berth edits as its spec.
type object struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name string `json:"name"`
		UID  string `json:"uid"`
	} `json:"metadata"`
	Spec struct {
		Profile map[string]tree.Value `json:"autoScalerProfile"`
	} `json:"spec"`
	Status status `json:"status"`
}

type status struct {
	Provisioning string     `json:"provisioningState"`
	Power        string     `json:"powerState"`
	Version      string     `json:"version"`
	Pools        tree.Value `json:"pools"`
	Autoscaled   bool       `json:"autoscaled"`
	Operation    string     `json:"operation,omitempty"`
}

func (c *Client) wrap(ref plan.ObjectRef, cluster tree.Value) object {
	properties := cluster.At("properties").Members()
	o := object{Kind: snapshot.ManagedKind, Status: status{
		Provisioning: properties["provisioningState"].Text(),
		Power:        properties["powerState"].At("code").Text(),
		Version:      cmp.Or(properties["currentKubernetesVersion"], properties["kubernetesVersion"]).Text(),
		Pools:        properties["agentPoolProfiles"],
		Autoscaled:   properties["autoScalerProfile"] != tree.Absent,
	}}
	o.Metadata.Name, o.Metadata.UID = path.Base(ref.Resource), strings.ToLower(ref.Resource)
	o.Spec.Profile = c.defaults.Members()
	for key, value := range properties["autoScalerProfile"].Members() {
		o.Spec.Profile[key] = cmp.Or(value, o.Spec.Profile[key])
	}
	for _, pool := range o.Status.Pools.Items() {
		o.Status.Autoscaled = o.Status.Autoscaled || pool.At("enableAutoScaling") == "true"
	}
	if o.Status.busy() {
		o.Status.Operation = byState
	}
	return o
}

func (s status) busy() bool {
	return !slices.Contains([]string{"Succeeded", "Failed", "Canceled"}, s.Provisioning)
}

// refusal says why the cluster would not take an update now.
func (s status) refusal(ref plan.ObjectRef) error {
	switch {
	case s.Power == "Stopped":
		return fault.New(fault.Invalid, "%s is stopped, and Azure updates no stopped cluster. Start it first.", ref)
	case s.busy():
		return fault.New(fault.Invalid, "%s is busy: it is %s. Plan again once that has finished.", ref, s.Provisioning)
	case !s.Autoscaled:
		return fault.New(fault.Invalid, "No pool of %s has autoscaling enabled, so it has no profile. Enable it on a pool first.", ref)
	}
	// A pool's operations leave the cluster's eTag alone, so a PUT of the cluster could undo one.
	for _, pool := range s.Pools.Items() {
		if state := pool.At("provisioningState").Text(); state != "" && (status{Provisioning: state}).busy() {
			return fault.New(fault.Invalid, "%s is busy: its pool %s is %s. Plan again once that has finished.", ref, pool.At("name").Text(), state)
		}
	}
	return nil
}

// Read returns the cluster with every key of its profile.
func (c *Client) Read(ctx context.Context, ref plan.ObjectRef) (body tree.Value, err error) {
	err = patiently(ctx, func() error {
		_, cluster, err := c.send(ctx, http.MethodGet, ref, tree.Absent) //nolint:bodyclose // The pipeline has read and closed it.
		body = tree.Of(c.wrap(ref, cluster))
		return err
	})
	return body, err
}

// Preview has no dry run to ask, and only checks that the cluster could take an update.
func (c *Client) Preview(_ context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error) {
	o, err := tree.As[object](live)
	if err != nil {
		return tree.Absent, err
	}
	return desired, o.Status.refusal(ref)
}

// Write returns once Azure has accepted the update. Each attempt starts from a fresh read, so no stale body is ever sent.
func (c *Client) Write(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (written tree.Value, err error) {
	err = patiently(ctx, func() error {
		_, cluster, err := c.send(ctx, http.MethodGet, ref, tree.Absent) //nolint:bodyclose // The pipeline has read and closed it.
		if fault.CodeOf(err) == fault.Unavailable {
			return fault.New(fault.Conflict, "%v", err) // Nothing has been sent, so the outcome is not in doubt.
		} else if err != nil {
			return err
		}
		current := c.wrap(ref, cluster)
		if plan.Content(tree.Of(current)) != plan.Content(live) {
			return fault.New(fault.Conflict, "The profile of %s was changed by someone else just now. Plan again.", ref)
		}
		if err := current.Status.refusal(ref); err != nil {
			return err
		}
		update := profileField.Set(cluster, desired.At("spec", "autoScalerProfile"))
		response, accepted, err := c.send(ctx, http.MethodPut, ref, update) //nolint:bodyclose // The pipeline has read and closed it.
		if err != nil {
			return err
		}
		o := c.wrap(ref, accepted)
		o.Status.Operation = c.operationOf(response)
		written = tree.Of(o)
		return nil
	})
	return written, err
}
