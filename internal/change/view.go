package change

import (
	"context"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
)

// View is the Service for one actor and one request, and all that a handler has of it. So it is the one
// point at which the allow-list is applied: for a viewer, nothing that it returns has a hidden value.
type View struct {
	ctx     context.Context
	service *Service
	actor   auth.Actor
}

// As returns an actor's View, which lasts as long as ctx.
func (s *Service) As(ctx context.Context, actor auth.Actor) View { return View{ctx, s, actor} }

// AsViewer is for what others will read than the actor.
func (v View) AsViewer() View { return v.service.As(v.ctx, auth.Actor{Role: auth.Viewer}) }

// seen takes the quoted text, and every tree, out of what a viewer gets.
func seen[T any](v View, value T) T {
	if v.actor.SeesSensitive() {
		return value
	}
	return visible.Copy(value)
}

// Clusters names the clusters, the default first.
func (v View) Clusters() []string { return v.service.Planner.Clusters() }

// Kinds lists the kinds of document.
func (v View) Kinds() []plan.Kind { return v.service.Planner.Kinds }

// ReadOnly reports whether changes can only be exported.
func (v View) ReadOnly() bool { return v.service.Planner.ReadOnly }

// Match says which clusters a target selects, and why not the others.
func (v View) Match(target document.Target) ([]string, []plan.Mismatch) {
	return v.service.Planner.Match(target)
}

// Snapshot returns a cluster's last known state. A viewer's has digests for hidden values, so that they still compare with the ledgers'.
func (v View) Snapshot(name string) (*snapshot.Snapshot, error) {
	cluster, err := v.service.Planner.Snapshot(name)
	if err != nil || v.actor.SeesSensitive() {
		return cluster, err
	}
	return cluster.Concealed(), nil
}

// Snapshots returns that of every cluster.
func (v View) Snapshots() (clusters []*snapshot.Snapshot) {
	for _, name := range v.Clusters() {
		cluster, _ := v.Snapshot(name) // It is served.
		clusters = append(clusters, cluster)
	}
	return clusters
}

// Object returns some or all of an object's members, to be shown. name is its kind, or Kind/name.
func (v View) Object(name string, body tree.Value) tree.Value {
	if v.actor.SeesSensitive() {
		return body
	}
	return visible.Object(name).Conceal(body)
}

// Holdings returns a cluster's documents, and the fields that they have set.
func (v View) Holdings(cluster string) (planner.Holdings, error) {
	h, err := v.service.History.Holdings(v.ctx, cluster)
	if v.actor.SeesSensitive() {
		return h, err
	}
	for i, revision := range h.Documents {
		h.Documents[i] = v.revision(revision)
	}
	for ref, ledger := range h.Ledgers {
		h.Ledgers[ref] = ledger.Concealed()
	}
	return h, err
}

// Document returns a document's latest revision. Its spec is Absent if it does not exist.
func (v View) Document(ref document.Ref) (document.Revision, error) {
	latest, err := v.service.History.LatestRevision(v.ctx, ref)
	return v.revision(latest), err
}

func (v View) revision(r document.Revision) document.Revision {
	if !v.actor.SeesSensitive() {
		r.Spec = visible.Document(r.Kind).Conceal(r.Spec)
	}
	return r
}

// Pending lists the documents that some clusters should have and have not, or the reverse.
func (v View) Pending(clusters ...*snapshot.Snapshot) ([]planner.Difference, error) {
	all, err := v.service.History.Pending(v.ctx, clusters...)
	return seen(v, all), err
}

// Drifts is Service.Drifts.
func (v View) Drifts(cluster string) ([]planner.Drift, error) {
	all, err := v.service.Drifts(v.ctx, cluster)
	return seen(v, all), err
}

// Temporaries is Service.Temporaries.
func (v View) Temporaries() ([]Temporary, error) {
	all, err := v.service.Temporaries(v.ctx)
	for i := range all {
		all[i].revision = document.Revision{}
	}
	return seen(v, all), err
}

// Plan is Service.Plan.
func (v View) Plan(p Proposal) (plan.Plan, error) {
	p.forViewer = !v.actor.SeesSensitive()
	planned, err := v.service.Plan(v.ctx, p)
	if p.forViewer {
		return planner.Concealed(planned, err)
	}
	return planned, err
}
