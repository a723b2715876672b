package planner

import (
	"fmt"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
)

// maxFields is for what one change sets on one object. Each field costs a pass over the object.
// It is above all the autoscaler's flags, and the 100 labels and 100 requirements that a pool may have.
const maxFields = 300

// maxSpread is for the values of a proposal's documents, which are planned once in each of their clusters.
const maxSpread = 25_000

func (r Request) checkSpread(edits []plan.Edit) error {
	values := 0
	for _, edit := range edits {
		clusters := len(edit.Clusters)
		if r.Cluster != "" {
			clusters = 1
		}
		if r.Puts(edit.Ref) {
			values += document.SizeOf(edit.Spec).Values * clusters
		}
	}
	if values > maxSpread {
		return fault.New(fault.Invalid,
			"The documents have more than %d values, counted once for each cluster that they are for. Send them in several parts.", maxSpread)
	}
	return nil
}

func checkFields(object plan.ObjectRef, fields int) error {
	if fields > maxFields {
		return fault.New(fault.Invalid, "The documents set more than %d fields of %s. Set fewer at a time.", maxFields, object)
	}
	return nil
}

// listed cuts a manifest's mistakes short once the plan has many findings: each repeats the names of the file and the object.
func (t *clusterPlan) listed(mistakes []fault.Field) []fault.Field {
	room := max(1, document.MaxMistakes-len(t.target.Findings))
	if len(mistakes) <= room+1 {
		return mistakes
	}
	more := fault.Field{Path: mistakes[room].Path, Message: fmt.Sprintf("there are %d more mistakes; fix those above first", len(mistakes)-room)}
	return append(mistakes[:room:room], more)
}
