package importer

import (
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
)

func isAssignment(name string, members object) bool {
	return named(name, "clusterAssignment") || has(members["affinity"].Members(), "selectors") || has(members["toleration"].Members(), "selectors") ||
		name == "" && has(members, "clusterPoolName", "cluster_pool_name")
}

type clusterAssignment struct {
	document.Assignment
	// Later versions of Flyte have only this, which JSON spells in either way.
	Pool      string `json:"clusterPoolName"`
	ProtoPool string `json:"cluster_pool_name"`
}

func (c *conversion) flyte(p part) error {
	// A stray field is refused here: without a misspelt list, the assignment would select more clusters than were meant.
	in, err := document.Decode[clusterAssignment](document.Tidy[clusterAssignment](p.value, document.Trim), p.path)
	if err != nil {
		return err
	}
	if pool := in.Pool + in.ProtoPool; len(in.Affinity.Selectors)+len(in.Toleration.Selectors) == 0 && pool != "" {
		return fault.New(fault.Invalid, "the ClusterAssignment names only the cluster pool %[1]q, and Berth has no such pools; "+
			"label the clusters, and select them with affinity: {selectors: [{key: pool, value: [%[1]s]}]}", pool)
	} else if len(in.Affinity.Selectors)+len(in.Toleration.Selectors) == 0 {
		c.omit("it has no selectors", strings.TrimSpace("the ClusterAssignment "+p.path))
		return nil
	} else if pool != "" {
		c.omit("Berth selects clusters by their labels", p.at("clusterPoolName"))
	}
	if c.Assignment != nil {
		return fault.New(fault.Invalid, "this is a second ClusterAssignment, and a document has one target; import each with its own documents")
	}
	if err := in.Validate(); err != nil {
		return err
	}
	for _, selectors := range [][]document.Selector{in.Affinity.Selectors, in.Toleration.Selectors} {
		for i, selector := range selectors {
			selectors[i].Operator = document.Scalar(selector.Op())
		}
	}
	c.Assignment = &in.Assignment
	return nil
}
