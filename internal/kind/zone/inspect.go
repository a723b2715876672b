package zone

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Report is a subject as it stands.
type Report struct {
	Layout   plan.Layout
	Findings plan.Findings
	// Workloads own its pods.
	Workloads []snapshot.WorkloadRef
	// Outdated is set if applying its document again would bring a copied policy up to date.
	Outdated bool

	// Replicas counts one shard's, in a sharding.
	Replicas int32
	// Zones are the enabled ones that its own policy selects.
	Zones     []string
	Templates []LiveTemplate
}

// LiveTemplate is a template as the cluster has it. Of env, labels and annotations it has only the names.
type LiveTemplate struct {
	Name, Zone string
	Replicas   int32
	Keys       []string
	// body is for an editor's form alone.
	body tree.Value
}

// Inspect reports on a subject. ledger is that of its object.
func Inspect(cluster *snapshot.Snapshot, subject plan.Subject, ledger plan.Ledger) (Report, error) {
	g, err := find(cluster, subject)
	if err != nil {
		return Report{}, err
	}
	r := Report{Findings: append(g.faults, g.checkRules()...)}
	g.members = slices.Concat(g.members, g.strays(), g.surplus())
	r.Layout = g.layout(cluster)
	for _, m := range g.members {
		if pod := g.pods[m.name]; pod != nil {
			r.Workloads = append(r.Workloads, cluster.WorkloadOf(pod))
		}
	}
	r.Workloads = lists.Distinct(r.Workloads)
	if kind, name := workloadOf(subject); kind != "" {
		w := cluster.Workload(kind, subject.Namespace, name)
		r.Replicas, r.Zones = w.Replicas, slices.DeleteFunc(Enabled(cluster), func(zone string) bool { return !member{shape: w.Template}.selects(zone) })
		return r, nil
	}
	r.Replicas, r.Zones = g.part.count(), selectedZones(g.componentPolicy(), Enabled(cluster))
	body := cluster.Database(Ref(subject).Key()).Body
	instances := partField(subject, "instances").Get(body).Items()
	for i, t := range g.part.Instances {
		live := LiveTemplate{Name: t.Name, Zone: onlyZone(t.SchedulingPolicy), Replicas: t.count(), body: instances[i]}
		for _, variable := range t.Env {
			live.Keys = append(live.Keys, variable.At("name").Text())
		}
		live.Keys = slices.Concat(live.Keys, slices.Sorted(maps.Keys(t.Labels)), slices.Sorted(maps.Keys(t.Annotations)))
		r.Templates = append(r.Templates, live)
	}
	if lag := operatorLag(body, g.generation); lag != "" {
		r.Findings.Add(plan.Warning, "operator-behind", "No operator has acted on the latest change. %s The grid shows the current pods.", lag)
	}
	r.checkCopies(g, ledger.For(body).Record(partField(subject, "schedulingPolicy")))
	r.Findings.Sort()
	return r, nil
}

// operatorLag says how it shows that no operator has seen a generation of the database. It is empty if one has.
func operatorLag(body tree.Value, generation int64) string {
	observed, _ := tree.As[int64](body.At("status", "observedGeneration")) // 0 while there is no status
	if observed >= generation {
		return ""
	}
	return fmt.Sprintf("The database is at generation %d, and its status at %d; check that KubeBlocks is running.", generation, observed)
}

// checkCopies reports the policies that were copied from one that has moved on since.
func (r *Report) checkCopies(g group, record plan.Record) {
	differs := func(duplicate, original tree.Value) bool {
		return len(tree.Diff(g.bare(duplicate), g.bare(original))) > 0
	}
	var stale []string
	if own := g.part.SchedulingPolicy; record.Owned() && record.Base == tree.Absent && own != tree.Absent && own == record.Written && differs(own, g.inherited) {
		stale = append(stale, "the component")
	}
	for _, t := range g.part.Instances {
		if onlyZone(t.SchedulingPolicy) != "" && differs(t.SchedulingPolicy, g.componentPolicy()) {
			stale = append(stale, "the template "+t.Name)
		}
	}
	r.Outdated = len(stale) > 0
	if r.Outdated {
		r.Findings.Add(plan.Warning, "inherited-policy-moved", "The inherited scheduling policy has changed, and %s %s an outdated copy. "+
			"KubeBlocks does not merge the two.", words.And(stale), words.Pick(len(stale), "has", "each have"))
	}
}
