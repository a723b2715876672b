package api

import (
	"cmp"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/planner/manifest"
)

// maxListed is for each list of clusters, waves or phrases.
const maxListed = 1000

// Limited is a body with limits of its own, beside those on all JSON.
type Limited interface{ CheckSize() error }

// CheckSize refuses a request for more than one plan may have.
func (r PlanRequest) CheckSize() error {
	names := append([]string{r.Cluster, r.End.String()}, lists.Map(r.Remove, document.Ref.String)...)
	return cmp.Or(
		fault.At("documents", document.CheckCount(len(r.Documents)+len(r.Remove))),
		document.CheckLength("the name", names...),
		checkListed("skip", r.Skip),
		fault.At("whatIf", r.WhatIf.CheckSize()),
		manifest.Bundle{Documents: r.Documents, Manifests: r.Manifests, Skipped: r.Skipped}.CheckSize(),
		fault.At("base", manifest.Bundle{Manifests: r.Base}.CheckSize()),
	)
}

// CheckSize is the plan's, and that of the lists beside it.
func (r ApplyRequest) CheckSize() error {
	if len(r.Waves) > maxListed {
		return tooMany("waves")
	}
	return cmp.Or(r.PlanRequest.CheckSize(), checkListed("waves", slices.Concat(r.Waves...)), checkListed("typed", r.Typed))
}

func checkListed(field string, names []string) error {
	if len(names) > maxListed {
		return tooMany(field)
	}
	return fault.At(field, document.CheckLength("the name", names...))
}

func tooMany(field string) error {
	return fault.At(field, fault.New(fault.Invalid, "%s has more than %d entries; give each only once", field, maxListed))
}
