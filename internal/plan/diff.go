package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// Change is one line of the diff, as the API server's dry run returned it.
type Change struct {
	Object string `json:"object"`
	Path   string `json:"path"`
	// Named is Path with names in place of indexes, where it has any.
	Named string `json:"named,omitempty"`
	Entry string `json:"entry,omitempty"`
	// Before and After are nil where there is no value.
	Before *string `json:"before" jsonschema:"nullable"`
	After  *string `json:"after" jsonschema:"nullable"`
	// Sensitive marks values that viewers do not see.
	Sensitive bool `json:"sensitive,omitempty"`
	// Replaces marks a change that forces nodes to be replaced.
	Replaces bool `json:"replaces,omitempty"`
}

// Diff is tree.Diff for the objects of a cluster, and parts of them.
func Diff(before, after tree.Value) []tree.Difference {
	return tree.Diff(before, after, snapshot.DatabaseLists...)
}

// Changes lists the differences between two states of an object.
func Changes(object ObjectRef, before, after tree.Value) []Change {
	text := func(v tree.Value) *string {
		if v == tree.Absent {
			return nil
		}
		return new(v.Text())
	}
	differences := Diff(Content(before), Content(after))
	if slices.ContainsFunc(provider.All, func(p provider.Provider) bool { return p.Kind == object.Kind && p.HashesEmpties }) {
		differences = append(differences, empties("/spec", before.At("spec"), after.At("spec"))...)
	}
	var changes []Change
	for _, d := range differences {
		change := Change{Object: object.String(), Path: d.Path, Named: d.Named, Entry: d.Entry, Before: text(d.Before), After: text(d.After)}
		change.Sensitive = change.Concealed().Sensitive
		changes = append(changes, change)
	}
	return changes
}

// empties lists the empty members that only one side has. Diff passes over them, but a node class's hash does not: `tags: {}` replaces every node.
func empties(path string, before, after tree.Value) (found []tree.Difference) {
	if !before.IsObject() || !after.IsObject() {
		if (before == tree.Absent) != (after == tree.Absent) && len(Diff(before, after)) == 0 {
			return []tree.Difference{{Path: path, Before: before, After: after}}
		}
		return nil
	}
	members := before.Members()
	maps.Copy(members, after.Members())
	for _, name := range slices.Sorted(maps.Keys(members)) {
		found = append(found, empties(path+tree.Pointer(name), before.At(name), after.At(name))...)
	}
	return found
}

// Deletion is the one line that a deleted object has. Its path is the whole object's.
func Deletion(object ObjectRef) Change {
	return Change{Object: object.String(), Before: new("the whole object")}
}

// SamePlace reports whether two lines of one object are about the same value.
func (c Change) SamePlace(other Change) bool { return c.Path == other.Path && c.Entry == other.Entry }

// Pointer is its path, with its entry in brackets as tree.Field writes one.
func (c Change) Pointer() string {
	pointer := cmp.Or(c.Named, c.Path)
	if c.Entry != "" {
		pointer += "[" + c.Entry + "]"
	}
	return pointer
}

// Field names what changed: spec.template.spec.taints[dedicated:NoSchedule].
func (c Change) Field() string { return FieldName(c.Pointer()) }

var fieldTitles = map[string]string{
	"spec.limits.cpu": "the CPU limit", "spec.limits.memory": "the memory limit", "spec.limits.nvidia.com/gpu": "the GPU limit",
	"spec.limits.nodes": "the node limit", "spec.weight": "the weight", "spec.replicas": "the number of replicas",
	"spec.disruption.budgets": "the list of disruption budgets", "spec.disruption.consolidationPolicy": "the consolidation policy",
}

// Title is Field for a sentence, in words where it has a common name.
func (c Change) Title() string { return cmp.Or(fieldTitles[c.Field()], c.Field()) }

var (
	pointerToDots   = strings.NewReplacer("/", ".", "~1", "/", "~0", "~")
	outsideBrackets = regexp.MustCompile(`(^|\])[^\[]*`)
)

// FieldName writes a JSON pointer, with or without entries in brackets, as people write fields.
func FieldName(pointer string) string {
	return outsideBrackets.ReplaceAllStringFunc(strings.TrimPrefix(pointer, "/"), pointerToDots.Replace)
}
