package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/words"
)

// Impact is what the controllers will do about a change. Pods are namespace/name. Each of its fields is a part.
type Impact struct {
	NodeRoll
	ReplicaMoves
	RuntimeChanges
	NodeRemovals
	PodFates
}

// part is an impact on one subject. Approvals, freezes and the summary know an impact only through these methods.
type part interface {
	// measures are the ways in which it can grow between a review and the write.
	measures() []measure
	// disrupts reports whether it reaches the nodes of some pools, or with none named, anything that runs.
	disrupts(pools []string) bool
	// clauses are its share of the plan's summary.
	clauses() clauses
}

func (i Impact) parts() (parts []part) {
	for _, field := range reflect.ValueOf(i).Fields() {
		parts = append(parts, field.Interface().(part))
	}
	return parts
}

// Merge adds another impact. It goes through the fields by reflection, so that none can be forgotten.
func (i *Impact) Merge(other Impact) {
	into, from := reflect.ValueOf(i).Elem(), reflect.ValueOf(other)
	for _, field := range reflect.VisibleFields(into.Type()) {
		if field.Type.Kind() == reflect.Slice {
			list := into.FieldByIndex(field.Index)
			list.Set(reflect.AppendSlice(list, from.FieldByIndex(field.Index)))
		}
	}
	i.ScaleDown = i.ScaleDown.merged(other.ScaleDown)
}

// Disrupts reports whether the impact reaches the nodes of some pools, or with none named, anything that runs.
func (i Impact) Disrupts(pools ...string) bool {
	return slices.ContainsFunc(i.parts(), func(p part) bool { return p.disrupts(pools) })
}

// Stalls reports whether a node that is to be replaced will stay, because one of its pods has nowhere to go.
func (i Impact) Stalls() bool {
	replaced := sets.New(i.NodesReplaced...)
	return slices.ContainsFunc(i.Pods, func(pod PodImpact) bool { return pod.Fate == Stranded && !pod.Evicted() && replaced.Has(pod.Node) })
}

// clauses are those of one sentence.
type clauses []string

// add does nothing if n is 0. The format's one verb takes n with its noun.
func (c *clauses) add(format string, n int, noun string) {
	if n > 0 {
		*c = append(*c, fmt.Sprintf(format, words.Count(n, noun)))
	}
}

// CodeConsolidation is of the finding that consolidation may follow a change. What it does is the forecast's to say.
const CodeConsolidation = "consolidation"

// Summarize is the sentence for a change of so many fields.
func (i Impact) Summarize(fields int, consolidates bool) string {
	all := i.deletions()
	switch {
	case i.replaces() || i.restarts():
	case len(i.Layouts) > 0:
		all.add("changes %s and restarts no pods", fields, "field")
	case i.ScaleDown != nil || len(i.Runtimes)+len(i.NodesReleased)+len(i.NodesHeld) > 0:
		all.add("changes %s", fields, "field")
	case consolidates:
		all.add("changes %s and replaces no nodes itself; consolidation may then remove or replace some", fields, "field")
	default:
		all.add("changes %s and replaces no nodes", fields, "field")
	}
	for _, p := range i.parts() {
		all = append(all, p.clauses()...)
	}
	if i.Stalls() {
		all = append(all, "the rollout will stall")
	}
	return words.Sentence(strings.Join(all, "; "))
}
