package zone

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Want implements plan.Kind.
func (Kind) Want(value tree.Value, cluster *snapshot.Snapshot, _ time.Time) (desired plan.Desired) {
	spec, err := Decode(value)
	if err != nil {
		desired.Findings.Add(plan.Error, "invalid-value", "%v", err)
		return desired
	}
	desired.Findings = spec.validate(Enabled(cluster))
	if len(desired.Findings) > 0 {
		return desired
	}
	g, err := find(cluster, spec.Subject)
	if err != nil {
		desired.Findings.Add(plan.Error, "not-found", "%v", err)
		return desired
	}
	r := renderer{Spec: spec, zones: slices.Compact(slices.Sorted(slices.Values(spec.AvailabilityZones)))}
	if spec.SingleZone {
		r.zones = []string{g.homeZone(cluster, r.zones)}
		desired.Findings.Add(plan.Info, "single-zone", "The single zone is %s: of those allowed, it has most of the volumes and pods.", r.zones[0])
	}
	if spec.Workload != "" {
		desired.Fields = r.workloadEdits(g.peers)
	} else {
		desired.Fields = r.databaseEdits(g)
		desired.Findings = append(desired.Findings, g.checkShardTemplates(spec)...)
	}
	return desired
}

// homeZone is the one to keep all replicas in: where their volumes are, or else their pods.
func (g group) homeZone(cluster *snapshot.Snapshot, allowed []string) string {
	if len(allowed) == 0 {
		allowed = Enabled(cluster)
	}
	volumes, pods := map[string]int{}, map[string]int{}
	for _, r := range g.layout(cluster).Replicas {
		pods[r.Zone]++
		for _, volume := range r.Volumes {
			for _, zone := range volume.Zones {
				volumes[zone]++
			}
		}
	}
	return slices.MaxFunc(allowed, func(a, b string) int {
		return cmp.Or(cmp.Compare(volumes[a], volumes[b]), cmp.Compare(pods[a], pods[b]))
	})
}

// renderer lays a document over what an object has of its own.
type renderer struct {
	Spec
	zones []string // that every replica keeps to; empty leaves the selection as it is
}

var podSpec = []string{"spec", "template", "spec"}

func (r renderer) workloadEdits(p peers) (fieldEdits []plan.FieldEdit) {
	for i, name := range []string{"affinity", "nodeSelector", "topologySpreadConstraints"} {
		asPolicy := func(value tree.Value) tree.Value { return tree.Member(name).Set("{}", value) }
		fieldEdits = append(fieldEdits, plan.FieldEdit{
			Object: Ref(r.Subject), Field: tree.Member(append(slices.Clone(podSpec), name)...),
			Render: func(beneath tree.Value, findings *plan.Findings) tree.Value {
				if i == 0 {
					r.contradictions(beneath.At(podSpec...), findings)
				}
				return r.policy(beneath.At(podSpec...), p.automatic(r.Spec, len(r.zones) != 1)).At(name)
			},
			Rebase: func(old plan.Record, current tree.Value) tree.Value {
				return p.explicit(asPolicy(old.Base), asPolicy(old.Written), asPolicy(current)).At(name)
			},
		})
	}
	return append(fieldEdits, r.replicasEdit(tree.Member("spec", "replicas"))...)
}

func (r renderer) replicasEdit(field tree.Field) []plan.FieldEdit {
	if r.Replicas == nil {
		return nil
	}
	return []plan.FieldEdit{{Object: Ref(r.Subject), Field: field, Setting: "replicas", Value: tree.Of(*r.Replicas)}}
}

// databaseEdits sets the policy and the templates even where the document sets only one: each is rendered from both.
func (r renderer) databaseEdits(g group) []plan.FieldEdit {
	p := g.peers
	policy, instances := partField(r.Subject, "schedulingPolicy"), partField(r.Subject, "instances")
	// The database's own policy is shared with other components, so it is copied down, never edited (rule 11).
	inherited := func(beneath tree.Value) tree.Value { return cmp.Or(policy.Get(beneath), sharedPolicy.Get(beneath)) }
	replicas := r.replicasEdit(partField(r.Subject, "replicas"))
	if len(replicas) > 0 && r.Templates != nil { // Alone, it would take replicas from the unnamed template, and their volumes.
		replicas[0].With = &instances
	}
	return append(replicas, plan.FieldEdit{
		Object: Ref(r.Subject), Field: policy,
		Render: func(beneath tree.Value, findings *plan.Findings) tree.Value {
			zoned := r.zoned(instances.Get(beneath))
			r.contradictions(inherited(beneath), findings)
			if zoned && r.ZoneSpread.on() {
				findings.Add(plan.Info, "zone-spread-off", "The zone spread has no effect while a template has a zone.")
			}
			if rendered := r.policy(inherited(beneath), p.automatic(r.Spec, !zoned && len(r.zones) != 1)); rendered != inherited(beneath) {
				return rendered
			}
			return policy.Get(beneath)
		},
		Rebase: func(old plan.Record, current tree.Value) tree.Value {
			return p.explicit(cmp.Or(old.Base, g.inherited), old.Written, current)
		},
	}, plan.FieldEdit{
		Object: Ref(r.Subject), Field: instances, Setting: "templates", Unwinds: true, Idle: r.Templates == nil,
		Render: func(beneath tree.Value, _ *plan.Findings) tree.Value {
			return r.instances(instances.Get(beneath), preferring(inherited(beneath), g.preferences), p)
		},
	})
}

// zoned is rule 9's condition. A template without replicas counts.
func (r renderer) zoned(own tree.Value) bool {
	if r.Templates == nil {
		return slices.ContainsFunc(own.Items(), func(instance tree.Value) bool { return onlyZone(ownPolicy.Get(instance)) != "" })
	}
	return slices.ContainsFunc(r.Templates, func(t Template) bool { return t.AvailabilityZone != "" })
}

func (r renderer) policy(explicit tree.Value, automatic []rule) tree.Value {
	if len(r.zones) > 0 {
		explicit = pinned(explicit, r.zones...)
	}
	for _, rule := range automatic {
		explicit = rule.addTo(explicit)
	}
	return explicit
}

func (r renderer) instances(own, inherited tree.Value, p peers) tree.Value {
	if r.Templates == nil {
		return own
	}
	// KubeBlocks takes a template's policy instead of the component's, so a zoned one carries a full copy.
	p.filled = false // KubeBlocks fills in no shard there.
	for _, rule := range p.automatic(r.Spec, false) {
		inherited = rule.addTo(inherited)
	}
	var instances []tree.Value
	for _, t := range r.Templates {
		instance := tree.Member("name").Set("{}", tree.Of(t.Name))
		if i := slices.IndexFunc(own.Items(), func(other tree.Value) bool { return other.At("name").Text() == t.Name }); i >= 0 {
			instance = own.Items()[i]
		}
		policy := tree.Absent // Rules 15 and 16.
		if t.AvailabilityZone != "" {
			policy = pinned(inherited, t.AvailabilityZone)
		}
		instances = append(instances, t.overlay(ownPolicy.Set(instance, policy)))
	}
	return list(instances)
}

func (t Template) overlay(instance tree.Value) tree.Value {
	instance = tree.Member("replicas").Set(instance, tree.Of(t.Count()))
	for _, variable := range t.Env { // The whole entry goes, with any valueFrom (rule 17).
		entry := []corev1.EnvVar{{Name: variable.Name, Value: string(variable.Value)}}
		instance = tree.Member("env").Entries("name", variable.Name).Set(instance, tree.Of(entry))
	}
	for name, pairs := range map[string]map[string]document.Scalar{"labels": t.Labels, "annotations": t.Annotations} {
		for key, value := range pairs {
			instance = tree.Member(name, key).Set(instance, tree.Of(value))
		}
	}
	return instance
}

// contradictions warns of explicit rules that go against the document. They stay all the same (rule 13).
func (r renderer) contradictions(explicit tree.Value, findings *plan.Findings) {
	has := func(list tree.Field, is func(key string) bool) bool {
		return slices.ContainsFunc(list.Get(explicit).Items(), func(e tree.Value) bool {
			return is(cmp.Or(e.At("podAffinityTerm"), e).At("topologyKey").Text())
		})
	}
	isHost := func(key string) bool { return key == corev1.LabelHostname }
	var clashes []string
	if r.AntiAffinity == Soft && has(hardAnti, isHost) || r.AntiAffinity == Disabled && (has(hardAnti, isHost) || has(softAnti, isHost)) {
		clashes = append(clashes, "an anti-affinity by node, although antiAffinity is "+string(r.AntiAffinity))
	}
	overZones := has(hardAnti, isZoneKey) || has(softAnti, isZoneKey) || has(spreads, isZoneKey)
	switch {
	case overZones && r.zoned(tree.Absent), has(hardAnti, isZoneKey) && len(r.zones) == 1:
		clashes = append(clashes, "a rule that spreads replicas over zones, although this document chooses their zones")
	case overZones && r.ZoneSpread == Disabled:
		clashes = append(clashes, "a rule that spreads replicas over zones, although zoneSpread is Disabled")
	}
	if len(clashes) > 0 {
		findings.Add(plan.Warning, "explicit-rule", "%s has %s. Berth did not add that, so it stays; to remove it, edit %s itself.",
			r.Subject, words.And(clashes), Ref(r.Subject))
	}
}
