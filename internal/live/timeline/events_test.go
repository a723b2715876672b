package timeline

import (
	"slices"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
)

func TestAnOutsideEditIsPlacedWhenItWasMade(t *testing.T) {
	recorded := time.Date(2027, 1, 14, 12, 0, 1, 0, time.UTC)
	for name, c := range map[string]struct{ edited, want time.Time }{
		"just before":        {recorded.Add(-time.Second), recorded.Add(-time.Second)},
		"at no known time":   {time.Time{}, recorded},
		"by a clock ahead":   {recorded.Add(time.Second), recorded},
		"by an earlier edit": {recorded.Add(-time.Hour), recorded},
	} {
		got := changeEvent(history.Change{EditedAt: c.edited}, history.Target{Status: history.External, Started: recorded}).Time
		if !got.Equal(c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAViewerSeesThatAnObjectWasCreated(t *testing.T) {
	ref, content := plan.ObjectRef{Kind: "NodePool", Name: "new"}, tree.Value(`{"spec":{"weight":1}}`)
	c := history.Change{
		Targets: []history.Target{{Target: plan.Target{Cluster: "prod", Changes: plan.Changes(ref, tree.Absent, content)}}},
		Steps:   map[string][]planner.Step{"prod": {{Ledger: plan.Ledger{Object: ref}, Before: tree.Absent, After: content}}},
	}
	for reader, seen := range map[string]history.Change{"an editor": c, "a viewer": c.Concealed()} {
		if got := changeEvent(seen, seen.Targets[0]); !slices.Equal(got.Created, []string{"NodePool/new"}) || got.FieldCount != 0 {
			t.Errorf("%s: got %+v", reader, got)
		}
	}
}
