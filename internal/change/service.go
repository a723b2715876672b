// Package change is the one path that every change takes: validate, plan, record, apply, watch, revert.
// It knows no kind of document by name, and it enforces roles, so that pages and the API cannot disagree.
package change

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/schema"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// Backend is a place where objects live.
type Backend interface {
	Name() string
	// Snapshot returns the last known state, without waiting.
	Snapshot() *snapshot.Snapshot
	// Read returns an object as it is now, or Absent.
	Read(ctx context.Context, ref plan.ObjectRef) (tree.Value, error)
	// Preview returns what Write would make of the object.
	Preview(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error)
	// Schema is nil for an object that is not of Kubernetes.
	Schema(ctx context.Context, ref plan.ObjectRef) (*schema.Schema, error)
	// Write fails with fault.Conflict unless the object is still as live has it.
	// After fault.Unavailable, and only then, the write may or may not have happened.
	Write(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error)
}

// Poller is a Backend whose writes can go on after Write has returned.
type Poller interface {
	// Poll asks after a plan.Operation. If it is done, the error is the operation's own.
	Poll(ctx context.Context, ref plan.ObjectRef, operation string) (done bool, err error)
}

// Fencer is a Backend that can call off a write whose answer was lost.
type Fencer interface {
	// Fence makes sure that no write that was sent before live was read can still be made. It leaves the object's content as it is.
	Fence(ctx context.Context, ref plan.ObjectRef, live tree.Value) error
}

// Config is what a Service is made of.
type Config struct {
	Store    *store.Store
	Backends []Backend
	Kinds    []plan.Kind
	// ReadOnly refuses every write to a cluster, dry runs included. Changes can still be exported.
	ReadOnly bool
	// Announce has news of changes left in the store's outbox.
	Announce bool
	// Departed, if set, says why someone could no longer make changes. It is empty if they could.
	Departed func(context.Context, auth.Actor) (string, error)
	Now      func() time.Time
	Log      *slog.Logger
}

// Service is safe for concurrent use. Only one may work on a store at a time.
type Service struct {
	config  Config
	store   *store.Store
	now     func() time.Time
	started time.Time
	turns   *turns
	errands errands
	jobs    []job
}

// New returns a Service. Run does its background work.
func New(config Config) *Service {
	s := &Service{config: config, store: config.Store, now: config.Now, started: config.Now(), turns: newTurns()}
	s.jobs = s.newJobs()
	return s
}

// Clusters names the clusters, the default first.
func (s *Service) Clusters() []string {
	names := make([]string, len(s.config.Backends))
	for i, backend := range s.config.Backends {
		names[i] = backend.Name()
	}
	return names
}

// ReadOnly reports whether changes can only be exported.
func (s *Service) ReadOnly() bool { return s.config.ReadOnly }

// Kinds lists the kinds of document.
func (s *Service) Kinds() []plan.Kind { return s.config.Kinds }

// Ready reports whether every cluster has loaded, or failed its first attempt.
func (s *Service) Ready() bool {
	return !slices.ContainsFunc(s.config.Backends, func(b Backend) bool { return b.Snapshot().Health.State == snapshot.Loading })
}

// Snapshot returns a cluster's last known state.
func (s *Service) Snapshot(cluster string) (*snapshot.Snapshot, error) {
	backend, err := s.backend(cluster)
	if err != nil {
		return nil, err
	}
	return backend.Snapshot(), nil
}

// Snapshots returns that of every cluster.
func (s *Service) Snapshots() []*snapshot.Snapshot {
	clusters := make([]*snapshot.Snapshot, len(s.config.Backends))
	for i, backend := range s.config.Backends {
		clusters[i] = backend.Snapshot()
	}
	return clusters
}

func (s *Service) backend(cluster string) (Backend, error) {
	if i := slices.Index(s.Clusters(), cluster); i >= 0 {
		return s.config.Backends[i], nil
	}
	return nil, fault.New(fault.NotFound, "Berth serves no cluster named %q. Use %s.", cluster, words.Or(s.Clusters()))
}

func (s *Service) serves(cluster string) bool { return slices.Contains(s.Clusters(), cluster) }

func (s *Service) kind(name string) (plan.Kind, error) {
	var names []string
	for _, kind := range s.config.Kinds {
		names = append(names, kind.Name())
		if kind.Name() == name {
			return kind, nil
		}
	}
	return nil, fault.New(fault.Invalid, "%q is not a kind of document that Berth knows. Use %s.", name, words.Or(names))
}

func (s *Service) isSetting(edit plan.Edit) bool {
	kind, err := s.kind(edit.Kind)
	return err == nil && kind.Setting()
}
