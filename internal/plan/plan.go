// Package plan defines what a plan says, and the seam through which each kind of document contributes to one.
package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Plan says what a change will do. Its JSON form is part of the public contract.
type Plan struct {
	Summary string `json:"summary"`
	// Fingerprint stands for what the plan writes, and for its Extent. Applied with it, a plan writes the same and does no more.
	Fingerprint string   `json:"fingerprint"`
	Edits       []Edit   `json:"documents,omitempty"`
	Targets     []Target `json:"targets"`
}

// Until is the first time at which one of the plan's edits is taken back, or zero.
func (p Plan) Until() (first time.Time) {
	for _, edit := range p.Edits {
		until := edit.Until()
		if !until.IsZero() && (first.IsZero() || until.Before(first)) {
			first = until
		}
	}
	return first
}

// Target is a plan's part in one cluster.
type Target struct {
	Cluster string `json:"cluster"`
	// Adopts are the documents that the cluster gets, or gets anew, and Drops those that it loses.
	Adopts []document.Ref `json:"adopts,omitempty"`
	Drops  []document.Ref `json:"drops,omitempty"`
	// Accepts are the outside edits that are let stand.
	Accepts  []string `json:"accepts,omitempty"`
	Gates    Gates    `json:"needs,omitzero"`
	Changes  []Change `json:"changes,omitempty"`
	Findings Findings `json:"findings,omitempty"`
	Impact   Impact   `json:"impact"`
	// Forecast is nil unless it was waited for, and in a plan that is blocked or changes nothing.
	Forecast *Forecast `json:"forecast,omitempty"`
	// WhatIf is nil unless there is a scenario, or a workload's manifest changes its pods.
	WhatIf *WhatIf `json:"whatIf,omitempty"`
	// Export is set if the change is handed over as Exports, and not written.
	Export  bool     `json:"export,omitempty"`
	Exports []Export `json:"exports,omitempty"`
	// Rewrites are the same change as edits of files. Repository is set if Berth makes them there, in a pull request.
	Rewrites   []Rewrite           `json:"rewrites,omitempty"`
	Repository snapshot.Repository `json:"repository,omitzero"`
}

// Gates are what a cluster's rules ask of a change.
type Gates struct {
	Approval bool `json:"approval,omitempty"`
	Ticket   bool `json:"ticket,omitempty"`
	// Freeze is set if the change is disruptive while one is in force.
	Freeze bool `json:"breakGlass,omitempty"`
	// Review is set if the change loosens these rules. It is made at once, and reviewed as broken glass is.
	Review bool `json:"review,omitempty"`
}

// Or asks for all that either does.
func (g Gates) Or(other Gates) Gates {
	return Gates{g.Approval || other.Approval, g.Ticket || other.Ticket, g.Freeze || other.Freeze, g.Review || other.Review}
}

// Gates are those of all its targets.
func (p Plan) Gates() (all Gates) {
	for _, t := range p.Targets {
		all = all.Or(t.Gates)
	}
	return all
}

// Findings gathers the findings of every target.
func (p Plan) Findings() Findings {
	var all Findings
	for _, target := range p.Targets {
		all = append(all, target.Findings...)
	}
	return all
}

// Blocked reports whether an error forbids applying the plan.
func (p Plan) Blocked() bool { return len(p.Findings().Of(Error)) > 0 }

// Passable reports whether the plan can be applied: as it is, or once its Phrases have been typed.
func (p Plan) Passable() bool { return len(p.Findings().Unpassed(p.Findings().Phrases())) == 0 }

// Writes reports whether applying the plan would change anything in a cluster.
func (p Plan) Writes() bool {
	return slices.ContainsFunc(p.Targets, func(t Target) bool { return len(t.Changes) > 0 })
}

// HandsOver reports whether all that the plan changes in clusters is exported.
func (p Plan) HandsOver() bool {
	return len(p.Targets) > 0 && !slices.ContainsFunc(p.Targets, func(t Target) bool { return !t.Export })
}

// OpensPullRequests reports whether each cluster that the plan changes gets the change by a pull request.
func (p Plan) OpensPullRequests() bool {
	return p.Writes() && !slices.ContainsFunc(p.Targets, func(t Target) bool { return len(t.Changes) > 0 && t.Repository.URL == "" })
}

// Empty reports whether applying the plan would change neither a cluster nor a document.
func (p Plan) Empty() bool {
	return !p.Writes() && !slices.ContainsFunc(p.Edits, func(e Edit) bool { return e.Spec != e.Previous }) &&
		!slices.ContainsFunc(p.Targets, func(t Target) bool { return len(t.Adopts)+len(t.Drops)+len(t.Accepts) > 0 })
}

// Clusters names the targets.
func (p Plan) Clusters() []string {
	return lists.Map(p.Targets, func(t Target) string { return t.Cluster })
}

// CodeNotPlanned is of the warning that a manifest is left out of a plan.
const CodeNotPlanned = "not-planned"

// CodeTemporary is of the note on what a field goes back to when a temporary edit ends.
const CodeTemporary = "temporary"

// Summarize writes the sentence that a plan opens with.
func (p Plan) Summarize() string {
	if p.Until().IsZero() || !p.Passable() || p.Empty() {
		return p.summarize()
	}
	return p.summarize() + " Temporary, until " + words.UTC(p.Until()) + "."
}

func (p Plan) summarize() string {
	switch {
	case !p.Passable():
		return fmt.Sprintf("Cannot be applied: %s to fix.", words.Count(len(p.Findings().Of(Error)), "error"))
	case len(p.Targets) == 1 && p.Targets[0].Asked():
		return p.Targets[0].WhatIf.Summary
	case p.Empty() && slices.Contains(p.Findings().Codes(), CodeNotPlanned):
		return "No changes in what could be planned; see the warnings for the rest."
	case p.Empty():
		return "No changes."
	case !p.Writes():
		return "Changes nothing in the cluster; only the document is recorded."
	}
	var (
		fields int
		impact Impact
	)
	for _, target := range p.Targets {
		fields += len(target.Changes)
		impact.Merge(target.Impact)
	}
	summary := impact.Summarize(fields, slices.Contains(p.Findings().Codes(), CodeConsolidation))
	if len(p.Targets) > 1 {
		return fmt.Sprintf("In %d clusters: %s%s", len(p.Targets), strings.ToLower(summary[:1]), summary[1:])
	}
	return summary
}

// Passable is Plan.Passable for one cluster alone.
func (t Target) Passable() bool { return Plan{Targets: []Target{t}}.Passable() }

// Summarize is the sentence for one cluster alone.
func (t Target) Summarize() string { return Plan{Targets: []Target{t}}.Summarize() }
