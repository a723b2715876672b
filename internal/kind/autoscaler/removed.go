package autoscaler

import (
	"slices"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/visible"
)

// removal is a flag with which the autoscaler no longer starts, from a minor version on.
type removal struct {
	tree.Flag
	minor int
}

var removals = []removal{
	{tree.Flag{Name: "parallel-drain", Switch: true}, 32},
	{tree.Flag{Name: bulkDelete}, 33},
	{tree.Flag{Name: "node-autoprovisioning-enabled", Switch: true}, 33},
	{tree.Flag{Name: "max-autoprovisioned-node-group-count"}, 33},
	{tree.Flag{Name: "gce-expander-ephemeral-storage-support", Switch: true}, 33},
}

// in returns the flag as a target spells it, or "".
func (r removal) in(t Target) string {
	if t.OnAKS() {
		return ""
	}
	return visible.CommandLine(slices.Concat(r.Occurrences(t.Deployment.Words)...))
}

// dropRemoved edits the flag that carried a key before an upgrade, in order to take it away.
func (t Target) dropRemoved(key Key) []plan.FieldEdit {
	if !slices.ContainsFunc(removals, func(r removal) bool { return r.Name == key.Name && t.Version.AtLeast(r.minor) }) {
		return nil
	}
	field := t.field(key.Name, key.Type)
	field.Flag.Removed = true
	return []plan.FieldEdit{{
		Object: t.Ref, Field: field, Setting: key.Name,
		Derive: func(tree.Value) (tree.Value, error) { return tree.Absent, nil },
	}}
}

func (t Target) checkRemoved(findings *plan.Findings) {
	for _, r := range removals {
		if r.in(t) == "" || !t.Version.AtLeast(r.minor) {
			continue
		}
		fix := "Remove it from " + t.Ref.String()
		if r.Name == bulkDelete {
			fix += ", or apply a profile that sets " + bulkDelete + ", which Berth writes as --" + parallelism
		}
		findings.Add(plan.Warning, "removed-flag", "The autoscaler does not start with --%s, which was removed in 1.%d: its version is %s. %s.",
			r.Name, r.minor, t.Version, fix)
	}
}

// checkRestored catches a profile that lets go of a flag, and so puts back a value from before an upgrade.
func checkRestored(was, will Target, findings *plan.Findings) {
	for _, r := range removals {
		switch written := r.in(will); {
		case written == "" || written == r.in(was):
		case will.Version.AtLeast(r.minor):
			findings.Add(plan.Error, "removed-flag", "This would restore %s, with which version %s does not start. "+
				"First apply the profile again as it is, which drops the flag, or remove the flag from %s.", written, will.Version, will.Ref)
		case !will.Version.Known():
			findings.Add(plan.Warning, "removed-flag", "This restores %s, with which versions from 1.%d do not start, and the image's tag "+
				"does not tell the version. If it is one of those, first remove the flag from %s.", written, r.minor, will.Ref)
		}
	}
}
