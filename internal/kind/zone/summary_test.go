package zone_test

import (
	"testing"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestAnUnboundClaimHasNoDataToLose(t *testing.T) {
	c := threeZones(fixture.Component("replicas: 3", "instances: [{name: p}, {name: q}, {name: r}]"))
	c.Replica("mysql", "p-0", "a1", "a")
	c.Replica("mysql", "q-0", "b1", "b")
	c.Add("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: default, name: data-db-mysql-r-0}}")

	unbound := mysql(t, c, "replicas: 2, templates: [{name: p}, {name: q}]")
	same(t, unbound.Summarize(2, false), "Changes 2 fields and restarts no pods; 1 unbound claim will be deleted.")
	unbound.finds(plan.Error, "volumes-deleted", "This change deletes 1 unbound claim.")

	both := mysql(t, c, "replicas: 1, templates: [{name: p}]")
	same(t, both.Summarize(2, false), "Deletes 1 pod; 1 volume will be deleted with its data; 1 unbound claim will be deleted.")
	both.finds(plan.Error, "volumes-deleted", "deletes 1 volume with its data and 1 unbound claim.")
}
