// Package backend joins the places where one cluster's objects live: Kubernetes, and for AKS, Azure.
package backend

import (
	"context"
	"errors"
	"path"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/backend/admission"
	"github.com/berth-dev/berth/internal/backend/aks"
	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/schema"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// refreshEvery keeps well within ARM's allowance of one read a second.
const refreshEvery = 30 * time.Second

// Member is one cluster with all its backends. It implements change.Backend, change.Fencer and change.Poller.
type Member struct {
	kube  *kube.Cluster
	azure *aks.Client

	mu      sync.Mutex
	spec    settings.Spec
	managed snapshot.Managed
	readAt  time.Time
}

// NewMember joins them. Azure is not asked anything unless the cluster's document names a resource id.
func NewMember(ctx context.Context, kube *kube.Cluster, azure *aks.Client, db *store.Store) (*Member, error) {
	m := &Member{kube: kube, azure: azure}
	return m, db.Follow(ctx, document.Ref{Kind: settings.KindName, Name: kube.Name()}, m.configure)
}

// configure takes the cluster's document as it is committed, so that an edit of it holds for the very next plan.
func (m *Member) configure(revision document.Revision) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spec, _ = tree.As[settings.Spec](revision.Spec) // Its kind has checked it.
	if m.managed.ID != m.spec.AKSResourceID {
		m.managed, m.readAt = snapshot.Managed{ID: m.spec.AKSResourceID}, time.Time{}
	}
}

// Name is the cluster's.
func (m *Member) Name() string { return m.kube.Name() }

// Run keeps the snapshot current until ctx ends.
func (m *Member) Run(ctx context.Context) {
	var kube sync.WaitGroup
	defer kube.Wait()
	kube.Go(func() { m.kube.Run(ctx) })
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		managed, _, readAt := m.current()
		if managed.ID != "" && time.Since(readAt) > refreshEvery {
			_, _ = m.Read(ctx, plan.ObjectRef{Kind: snapshot.ManagedKind, Resource: managed.ID, Name: path.Base(managed.ID)}) // It keeps both.
		}
	}, time.Second)
}

func (m *Member) current() (snapshot.Managed, settings.Spec, time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.managed, m.spec, m.readAt
}

// Snapshot returns the cluster's last known state, with what its document and its cloud add.
func (m *Member) Snapshot() *snapshot.Snapshot {
	s := *m.kube.Snapshot()
	managed, spec, _ := m.current()
	s.Managed, s.GroupLabels, s.Settings = managed, spec.NodeGroupLabels, spec.Settings
	return &s
}

// remember keeps Azure's latest answer for the pages.
func (m *Member) remember(ref plan.ObjectRef, body tree.Value, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.managed.ID != ref.Resource {
		return
	}
	m.readAt = time.Now()
	if err != nil {
		m.managed.Problem = err.Error()
	} else {
		m.managed.Body, m.managed.Problem = &body, ""
	}
}

// Read implements change.Backend.
func (m *Member) Read(ctx context.Context, ref plan.ObjectRef) (tree.Value, error) {
	return admission.Ask(ctx, m.Name(), func(ctx context.Context) (tree.Value, error) {
		if ref.Kind != snapshot.ManagedKind {
			return m.kube.Read(ctx, ref)
		}
		body, err := m.azure.Read(ctx, ref)
		if ctx.Err() == nil {
			m.remember(ref, body, err)
		}
		return body, err
	})
}

// Preview implements change.Backend.
func (m *Member) Preview(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error) {
	return admission.Ask(ctx, m.Name(), func(ctx context.Context) (tree.Value, error) {
		if ref.Kind != snapshot.ManagedKind {
			return m.kube.Preview(ctx, ref, live, desired)
		}
		return m.azure.Preview(ctx, ref, live, desired)
	})
}

// Schema implements change.Backend.
func (m *Member) Schema(ctx context.Context, ref plan.ObjectRef) (*schema.Schema, error) {
	if ref.Kind == snapshot.ManagedKind {
		return nil, nil
	}
	return admission.Ask(ctx, m.Name(), func(ctx context.Context) (*schema.Schema, error) { return m.kube.Schema(ctx, ref) })
}

// Write implements change.Backend.
func (m *Member) Write(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error) {
	if ref.Kind != snapshot.ManagedKind {
		return m.kube.Write(ctx, ref, live, desired)
	}
	written, err := m.azure.Write(ctx, ref, live, desired)
	if err == nil {
		m.remember(ref, written, nil)
	}
	return written, err
}

// Fence implements change.Fencer. Azure has no way to.
func (m *Member) Fence(ctx context.Context, ref plan.ObjectRef, live tree.Value) error {
	if ref.Kind == snapshot.ManagedKind {
		return errors.ErrUnsupported
	}
	return m.kube.Fence(ctx, ref, live)
}

// Poll implements change.Poller.
func (m *Member) Poll(ctx context.Context, ref plan.ObjectRef, operation string) (bool, error) {
	return m.azure.Poll(ctx, ref, operation)
}
