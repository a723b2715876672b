package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

const (
	fieldManager   = plan.FieldManager
	requestTimeout = 15 * time.Second
	// attempts bounds the retries while only an object's status keeps moving.
	attempts = 10
)

var resourceVersion = tree.Member("metadata", "resourceVersion")

// Read returns an object straight from the API server, with its managed fields, or Absent if there is none.
func (c *Cluster) Read(ctx context.Context, ref plan.ObjectRef) (tree.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	object, err := c.resource(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return tree.Absent, nil
	} else if err != nil {
		return tree.Absent, c.classify(err, "get", ref)
	}
	return tree.Of(object.Object), nil
}

// Preview returns what Write would make of the object, as a strict dry run tells.
func (c *Cluster) Preview(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error) {
	return c.send(ctx, ref, live, desired, []string{metav1.DryRunAll})
}

// Write sends the fields in which desired differs from live, provided that the object still has live's
// identity and content. After an Unavailable error, and only then, the write may or may not have happened.
func (c *Cluster) Write(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error) {
	written, err := c.send(ctx, ref, live, desired, nil)
	if err == nil {
		c.awaitEcho(ctx, ref, written)
	}
	return written, err
}

func (c *Cluster) send(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value, dryRun []string) (tree.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if live == tree.Absent {
		return c.create(ctx, ref, desired, dryRun)
	}
	text, err := jsonpatch.CreateMergePatch([]byte(live), []byte(desired))
	if err != nil {
		return tree.Absent, fmt.Errorf("make a patch for %s: %w", ref, err)
	}
	patch, err := tree.Parse(text)
	if err != nil {
		return tree.Absent, fmt.Errorf("read the patch for %s: %w", ref, err)
	}
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	for current, try := live, 1; ; try++ {
		guarded := resourceVersion.Set(patch, resourceVersion.Get(current))
		object, err := c.resource(ref).Patch(ctx, ref.Name, types.MergePatchType, []byte(guarded), options)
		if err == nil {
			return snapshot.BodyOf(object), nil
		}
		if !apierrors.IsConflict(err) || try == attempts {
			return tree.Absent, c.classify(err, "patch", ref, live, desired)
		}
		current, err = c.Read(ctx, ref)
		if err != nil {
			return tree.Absent, err
		}
		if plan.UID(current) != plan.UID(live) || plan.Content(current) != plan.Content(live) {
			return tree.Absent, changedMeanwhile(ref)
		}
	}
}

func (c *Cluster) create(ctx context.Context, ref plan.ObjectRef, desired tree.Value, dryRun []string) (tree.Value, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(desired)); err != nil {
		return tree.Absent, fmt.Errorf("encode %s: %w", ref, err)
	}
	options := metav1.CreateOptions{DryRun: dryRun, FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	object, err := c.resource(ref).Create(ctx, object, options)
	if err != nil {
		return tree.Absent, c.classify(err, "create", ref, desired)
	}
	return snapshot.BodyOf(object), nil
}

// awaitEcho gives the watch a moment to bring a write back, so that the next page or plan sees it.
func (c *Cluster) awaitEcho(ctx context.Context, ref plan.ObjectRef, written tree.Value) {
	version := ordinal(resourceVersion.Get(written).Text())
	behind := func(f *feed) bool {
		return f.APIVersion == ref.APIVersion && f.Plural == ref.Resource && f.seen.Load() < version
	}
	// If it does not come, the snapshot is about to be marked stale.
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 2*time.Second, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(c.feeds, behind), nil
	})
}

func (c *Cluster) resource(ref plan.ObjectRef) dynamic.ResourceInterface {
	return c.dynamic.Resource(resourceOf(ref.APIVersion, ref.Resource)).Namespace(ref.Namespace)
}

func changedMeanwhile(ref plan.ObjectRef) error {
	return fault.New(fault.Conflict, "%s was changed by someone else just now. Plan again.", ref)
}

// classify words a failed request. objects are the states of the object that it had to do with.
func (c *Cluster) classify(err error, verb string, ref plan.ObjectRef, objects ...tree.Value) error {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case answered && apierrors.IsNotFound(err) && verb == "create":
		return fault.New(fault.NotFound, "%s cannot be created in %s: %s", ref, c.name, missingOf(status.Status()))
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err):
		return changedMeanwhile(ref)
	// An admission webhook's refusal can be a 403 too; only RBAC's has these words.
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot "+verb+" resource"):
		return fault.New(fault.Forbidden, "Berth may not %s %s in %s. Grant it %[1]s on %[4]s.",
			verb, ref, c.name, resourceOf(ref.APIVersion, ref.Resource).GroupResource())
	case answered && status.Status().Code < 500 && !apierrors.IsTooManyRequests(err) && !apierrors.IsUnauthorized(err):
		return fault.New(fault.Invalid, "The API server of %s refuses %s: %s", c.name, ref, refusalOf(status.Status(), ref, objects))
	case answered:
		return fault.New(fault.Unavailable, "The API server of %s could not %s %s. It answered %s", c.name, verb, ref, reasonOf(err))
	default:
		return fault.New(fault.Unavailable, "%s did not answer for %s (%s).", c.name, ref, reasonOf(err))
	}
}
