package planner

import (
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Addressed returns a document's spec in its clean form, with its target filled in and checked.
func (p *Planner) Addressed(d document.Document, fallback string) (tree.Value, error) {
	if err := d.Validate(); err != nil {
		return tree.Absent, err
	}
	kind, err := p.kind(d.Kind)
	if err != nil {
		return tree.Absent, err
	}
	refuse := func(why error) (tree.Value, error) {
		return tree.Absent, fault.About(d.Ref().String(), why)
	}
	d.Spec = kind.Tidy(d.Spec)
	// First, so that a misspelt `clusters` is reported as such.
	if err := kind.Check(d.Spec); err != nil {
		return refuse(err)
	}
	target := document.TargetOf(d.Spec)
	if end := target.End(); target.Expires != "" && end.IsZero() {
		return refuse(fault.New(fault.Invalid, "spec.expires is %q; write a time with its zone, such as 2027-01-04T09:00:00+01:00", target.Expires))
	} else if target.Expires != "" && !end.After(p.Now()) {
		return refuse(fault.New(fault.Invalid, "it expired on %s; give spec.expires a later time, or leave it out", words.UTC(end)))
	}
	if kind.Setting() && target.Assignment != nil {
		return refuse(fault.New(fault.Invalid, "it is about the cluster that it is named after, so leave spec.assignment out"))
	} else if kind.Setting() {
		target.Clusters, fallback = []string{d.Metadata.Name}, ""
	} else if err := document.CheckName(d.Metadata.Name); err != nil {
		return tree.Absent, err
	}
	switch {
	case target.Assignment != nil && len(target.Clusters) > 0:
		return refuse(fault.New(fault.Invalid, "it has both spec.clusters and spec.assignment; keep one"))
	case target.Assignment != nil:
		if err := target.Assignment.Validate(); err != nil {
			return refuse(err)
		}
	case len(target.Clusters) > 0 && fallback != "" && !slices.Contains(target.Clusters, fallback):
		fix := "Leave the cluster option out"
		if p.Alone {
			fix = "If that is this cluster under another name, give that with --cluster"
		}
		return tree.Absent, fault.New(fault.Invalid, "%s is for %s, not for %s. %s, or change spec.clusters.", d.Ref(), words.And(target.Clusters), fallback, fix)
	case len(target.Clusters) > 0:
	case fallback != "":
		target.Clusters = []string{fallback}
	case len(p.Clusters()) == 1:
		target.Clusters = p.Clusters()
	default:
		return tree.Absent, fault.New(fault.Invalid, "%s names no cluster. Set spec.clusters to any of %s, or give it a spec.assignment.",
			d.Ref(), words.And(p.Clusters()))
	}
	for _, name := range target.Clusters {
		// Without a server, the others cannot be known.
		if _, err := p.sourceOf(name); err != nil && !p.Alone {
			return refuse(err)
		}
	}
	return target.Into(d.Spec), nil
}

// Objections say why a spec does not apply to a cluster. Naming a cluster overrides its taints.
func Objections(spec tree.Value, cluster *snapshot.Snapshot) []string {
	switch target := document.TargetOf(spec); {
	case spec == tree.Absent:
		return []string{"the document has been removed"}
	case target.Assignment == nil && slices.Contains(target.Clusters, cluster.Cluster):
		return nil
	case target.Assignment == nil:
		return []string{"it is not named"}
	case cluster.Settings.Mode == snapshot.Observe:
		return []string{"Berth only observes it"}
	default:
		return target.Assignment.Objections(cluster.Settings.Labels, cluster.Settings.Taints)
	}
}

// resolve notes where an edit applies. History keeps that: labels change.
func (p *Planner) resolve(edit plan.Edit, clusters []*snapshot.Snapshot) plan.Edit {
	edit.Clusters, edit.Unmatched = nil, nil
	for _, cluster := range clusters {
		if why := Objections(edit.Spec, cluster); len(why) == 0 || p.assumesMatch(edit, cluster) {
			edit.Clusters = append(edit.Clusters, cluster.Cluster)
		} else if document.TargetOf(edit.Spec).Assignment != nil {
			edit.Unmatched = append(edit.Unmatched, plan.Mismatch{Cluster: cluster.Cluster, Why: strings.Join(why, "; ")})
		}
	}
	return edit
}

// Match says which clusters a target selects, and why not the others.
func (p *Planner) Match(target document.Target) (matched []string, unmatched []plan.Mismatch) {
	edit := p.resolve(plan.Edit{Spec: target.Into("{}")}, p.Snapshots())
	return edit.Clusters, edit.Unmatched
}

// supposed returns each cluster with the settings that the edits give it, so that one file can label clusters and assign to them.
func (p *Planner) supposed(edits []plan.Edit) []*snapshot.Snapshot {
	clusters := p.Snapshots()
	for i, cluster := range clusters {
		for _, edit := range edits {
			if p.IsSetting(edit) && edit.Name == cluster.Cluster {
				clusters[i] = new(*cluster)
				clusters[i].Settings, _ = tree.As[snapshot.Settings](edit.Spec) // Its kind has checked it.
			}
		}
	}
	return clusters
}
