package zone

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Tally counts a subject's pods.
type Tally struct {
	plan.Subject
	ByZone  map[string]int
	Pending int
	// Workloads own the pods. A database's part has one for each shard.
	Workloads []snapshot.WorkloadRef
}

// Survey counts the pods of every subject, in one pass over the cluster's.
func Survey(cluster *snapshot.Snapshot) []*Tally {
	var tallies []*Tally
	bySubject, byShape := map[plan.Subject]*Tally{}, map[*snapshot.Shape]*Tally{}
	for _, subject := range Subjects(cluster) {
		bySubject[subject] = &Tally{Subject: subject, ByZone: map[string]int{}}
		tallies = append(tallies, bySubject[subject])
	}
	tallyOf := func(shape *snapshot.Shape) *Tally {
		if byShape[shape] == nil {
			database, component := shape.Labels[instanceLabel], shape.Labels[componentLabel]
			byShape[shape] = cmp.Or(
				bySubject[plan.Subject{Namespace: shape.Namespace, Workload: shape.Owner.Kind + "/" + shape.Owner.Name}],
				bySubject[plan.Subject{Namespace: shape.Namespace, Database: database, Component: component}],
				bySubject[plan.Subject{Namespace: shape.Namespace, Database: database, Sharding: component[:max(0, strings.LastIndex(component, "-"))]}],
				&Tally{ByZone: map[string]int{}})
			if t, owner := byShape[shape], snapshot.ParseWorkloadRef(shape.Workload()); !slices.Contains(t.Workloads, owner) {
				t.Workloads = append(t.Workloads, owner)
			}
		}
		return byShape[shape]
	}
	for _, pod := range cluster.Pending {
		tallyOf(pod.Shape).Pending++
	}
	for _, node := range cluster.Nodes {
		for _, pod := range node.Pods {
			tallyOf(pod.Shape).ByZone[node.Zone()]++
		}
	}
	return tallies
}
