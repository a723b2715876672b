package cost_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestAReportIsKeptUntilWhatItRestsOnChanges(t *testing.T) {
	type change struct {
		objects  func(*snapshot.Builder)
		snapshot func(*snapshot.Snapshot)
	}
	cronJob := &snapshot.Controller{Workload: &snapshot.Workload{Kind: "CronJob", Namespace: "default", Name: "nightly"}}
	for name, c := range map[string]change{
		"a pod":        {objects: func(b *snapshot.Builder) { b.Pods.Put("default/run", nil) }},
		"a node":       {objects: func(b *snapshot.Builder) { b.Nodes.Put("f", nil) }},
		"a CronJob":    {objects: func(b *snapshot.Builder) { b.Controllers["CronJob"].Put("default/nightly", cronJob) }},
		"a pool":       {snapshot: func(s *snapshot.Snapshot) { s.Pools = s.Pools[:1] }},
		"the discount": {snapshot: func(s *snapshot.Snapshot) { s.Settings.OnDemandDiscount = 10 }},
		"group labels": {snapshot: func(s *snapshot.Snapshot) { s.GroupLabels = []string{"kubernetes.io/hostname"} }},
		"prices":       {snapshot: withoutPrices},
		"permissions":  {snapshot: blindTo("pods")},
		"loading":      {snapshot: loading},
	} {
		objects := mixed()
		objects.Pod("a", fixture.Pod{Name: "run", Patch: "metadata: {ownerReferences: [{kind: Job, name: nightly-1, controller: true}]}"})
		builder := objects.Builder()
		take := func() *snapshot.Snapshot {
			s := builder.Snapshot(snapshot.Health{State: snapshot.Live, Since: fixture.Now}, snapshot.PoolSchema{})
			s.FileTypes = objects.Listing
			return s
		}
		var memo cost.Memo
		first := memo.Of(take())
		if memo.Of(take().Concealed()) != first {
			t.Errorf("%s: the report was worked out twice for one state", name)
		}
		if c.objects != nil {
			c.objects(builder)
		}
		next := take()
		if c.snapshot != nil {
			c.snapshot(next)
		}
		want := lines(cost.Of(next))
		if diff := cmp.Diff(want, lines(memo.Of(next))); diff != "" || cmp.Equal(want, lines(first)) {
			t.Errorf("%s: the report is old, or the change made no difference: %s", name, diff)
		}
	}
}
