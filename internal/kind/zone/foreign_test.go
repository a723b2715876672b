package zone_test

import (
	"testing"

	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestWhatOnlyAManifestCanDo(t *testing.T) {
	before := running().Snapshot()
	edited := func(spec string) *snapshot.Snapshot {
		return fixture.Edit(before, snapshot.DatabaseKind, "default/db", "spec: {"+spec+"}")
	}
	for name, after := range map[string]*snapshot.Snapshot{
		"deleted": fixture.Delete(before, snapshot.DatabaseKind, "default/db"), "renamed": edited("componentSpecs: [{name: other, replicas: 3}]"),
	} {
		impact, findings := zone.Kind{}.Assess(before, after, fixture.Now)
		if len(impact.PodsDeleted) != 3 || len(impact.VolumesDeleted) != 3 || len(findings.Of(plan.Error)) != 1 {
			t.Errorf("%s: %+v, %+v", name, impact, findings)
		}
	}
	_, findings := zone.Kind{}.Assess(before, edited(fixture.Component("replicas: 3, serviceVersion: '9'")+", topology: a, terminationPolicy: Halt"), fixture.Now)
	same(t, findings.Of(plan.Warning).Codes(), []string{"impact-unknown"})
	same(t, findings.Of(plan.Warning)[0].Details, []string{"mysql.serviceVersion", "spec.topology"})
}
