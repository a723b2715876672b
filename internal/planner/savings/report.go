package savings

import (
	"fmt"
	"time"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/words"
)

// Report is what one cluster could save. Its JSON form is part of the public contract.
type Report struct {
	Cluster string `json:"cluster"`
	Summary string `json:"summary"`
	// AsOf is the moment of the snapshot.
	AsOf   time.Time             `json:"asOf"`
	Prices catalogue.PriceSource `json:"prices,omitzero"`
	Now    plan.Size             `json:"now"`
	// Unchanged is where it would settle if nothing were done. Savings are measured from there.
	Unchanged plan.Settled `json:"unchanged"`
	// Savings has the largest first.
	Savings []Saving `json:"savings"`
	// Total is of those that are InTotal, planned together.
	Total Effect `json:"total"`
	// Tried counts the edits that were planned.
	Tried int      `json:"tried"`
	Notes []string `json:"notes,omitempty"`
}

// Saving is an idea that saves money and strands no pod.
type Saving struct {
	plan.Idea
	Effect
	// Blocker is what has to be loosened, in the workload's own manifests, where there is no document.
	Blocker simulate.Blocker `json:"blocker,omitzero"`
	// InTotal is false for one that does not go with the larger ones.
	InTotal bool `json:"inTotal"`
	// unknowns are for the report's notes.
	unknowns []string
}

// Effect is what is gained, and what that disturbs.
type Effect struct {
	// Hourly is the saving in US dollars, and Monthly the likely one over 730 hours.
	Hourly  plan.Range[float64] `json:"hourly"`
	Monthly float64             `json:"monthly"`
	// Nodes is how many the cluster is likely to have then.
	Nodes     int `json:"nodes"`
	PodsMoved int `json:"podsMoved"`
	Seconds   int `json:"seconds"`
}

// Disruption is "moves 14 pods in about 6 minutes".
func (e Effect) Disruption() string {
	return fmt.Sprintf("moves %s in %s", words.Count(e.PodsMoved, "pod"), words.About(time.Duration(e.Seconds)*time.Second))
}

// NodesLeft is "about 3 nodes fewer".
func (r Report) NodesLeft(e Effect) string {
	switch fewer := r.Unchanged.Nodes.Likely - e.Nodes; {
	case fewer > 0:
		return "about " + words.Count(fewer, "node") + " fewer"
	case fewer < 0:
		return "about " + words.Count(-fewer, "node") + " more"
	default:
		return "as many nodes"
	}
}

func (r Report) summarize() string {
	if r.Now.Unpriced > 0 && r.Now.Unpriced < r.Now.Nodes {
		return r.finding() + " That leaves out " + words.Count(r.Now.Unpriced, "node") + " without a price."
	}
	return r.finding()
}

func (r Report) finding() string {
	switch base := r.Unchanged.Hourly.Likely; {
	case r.Now.Nodes == 0:
		return "The cluster has no nodes."
	case base == 0:
		return "Berth knows no prices for this cluster's nodes, so it cannot look for savings."
	case r.Tried == 0:
		return "Berth has no edit to try here. The cluster costs " + words.Monthly(r.Now.Hourly) + " a month."
	case len(r.Savings) == 0:
		return fmt.Sprintf("Berth planned %s, and found no saving. The cluster costs %s a month.", words.Count(r.Tried, "edit"), words.Monthly(r.Now.Hourly))
	default:
		return fmt.Sprintf("%s about %s of %s a month (%.0f%%).", words.Pick(len(r.Savings), "One change saves", "Together these changes save"),
			words.Monthly(r.Total.Hourly.Likely), words.Monthly(base), 100*r.Total.Hourly.Likely/base)
	}
}
