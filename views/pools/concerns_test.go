package pools

import (
	"net/url"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/views"
)

func TestADrainThatDragsOnNeedsAttention(t *testing.T) {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "calm"})
	for name, ago := range map[string]time.Duration{"prompt": time.Minute, "slow": 10 * time.Minute, "stuck": 2 * time.Hour} {
		objects.Node(fixture.Node{Name: name, Patch: `metadata: {deletionTimestamp: "` + fixture.Now.Add(-ago).Format(time.RFC3339) + `"}`})
	}
	page := OverviewPage{ListPage: ListPage{Cluster: objects.Snapshot()}}

	got := page.concerns(views.WithFrame(t.Context(), views.Frame{URL: &url.URL{}, Now: fixture.Now}))
	if len(got) != 1 || got[0].title != "2 nodes are slow to drain." || got[0].detail != "stuck was deleted 2 hours ago, and is still there." {
		t.Errorf("got %+v", got)
	}
}
