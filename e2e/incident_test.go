package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

func TestIncidentJourney(t *testing.T) {
	t.Parallel()
	box := withCompany(t, 0)
	var objects fixture.Cluster
	objects.Pool("checkout", fixture.Class(provider.AWS, "default"), fixture.Template("taints: [{key: nodepool/checkout, effect: NoSchedule}]"),
		fixture.Requirements(fixture.In(provider.AWS.CPUKey, "4", "8")), `spec: {limits: {cpu: "200"}, disruption: {consolidateAfter: Never}}`)
	box.Put(t, objects.Manifest())
	Eventually(t, func() error { return poolsReady(t, box) })
	box.Put(t, oneReplica("payments", "1500m", inPool("checkout")))
	awaitNode(t, box, "payments", "checkout")
	s := serve(t, box.Kubeconfig())
	b := s.signIn(t, "editor", true)
	b.open("/")
	s.awaitSamples(t)

	t.Log("someone lowers a limit with kubectl, and a scale-up runs into it")
	box.Patch(t, pool.Ref("checkout"), `spec: {limits: {cpu: "12"}}`)
	const replicas = 30
	_, err := box.Client.AppsV1().Deployments("default").Patch(t.Context(), "payments", types.MergePatchType,
		fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas), metav1.PatchOptions{})
	Check(t, err)

	t.Log("the first page leads with it")
	b.sees("#lane-change", "Changes")
	b.sees("#concern-limit-checkout", "100% of its cpu limit")
	b.sees("#concern-pending-limit", "A pool is at its limit")
	b.sees("#lane-scaling", "Replica changes")
	b.sees("#concern-pending-limit", "default/payments in checkout")
	b.sees("#lane-launch", "Launches")
	s.awaitSamples(t)
	b.fits("overview")
	b.picture("overview")

	t.Log("the timeline has the edit before the scale-up")
	Check(t, b.Locator("#concern-pending-limit").GetByText("What happened?").Click())
	b.sees("#events", "launched in checkout")
	b.sees("#events", "From 1 to 30 replicas")
	rows := b.texts("#event-list tbody tr")
	row := func(text string) int {
		return slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, text) })
	}
	if edit := row("spec.limits.cpu: 200 → 12"); edit < row("default/payments scaled") || !strings.Contains(rows[edit], "outside Berth") {
		t.Fatalf("the events are %q", rows)
	}
	b.fits("timeline")

	t.Log("a drag chooses a span, and a filter narrows its events")
	chooser, err := b.Locator(".chooser").BoundingBox()
	Check(t, err)
	Check(t, b.Mouse().Move(chooser.X+chooser.Width*0.7, chooser.Y+10))
	Check(t, b.Mouse().Down())
	Check(t, b.Mouse().Move(chooser.X+chooser.Width+20, chooser.Y+10)) // in one leap, past its end
	Check(t, b.Mouse().Up())
	b.sees("#events", "Zoom out")
	b.sees("#events", "From 1 to 30 replicas")
	b.choose("Events", "change")
	b.press("Show")
	Eventually(t, func() error {
		return Unless(len(b.texts("#event-list tbody tr")) == 1, "the events are %q", b.texts("#event-list tbody tr"))
	})
	b.sees("#event-list", "200 → 12")

	t.Log("the fix that is shown makes every pod run")
	b.follow("See the cause and the fix")
	b.sees(".case", "pods that it holds back")
	b.fits("pending")
	b.follow("Edit checkout")
	b.press("Review the change")
	b.fill("Reason", "Room for payments")
	b.press("Apply to")
	b.sees("h1", "Change")
	b.open("/workloads/default/Deployment/payments")
	b.sees("#summary", fmt.Sprintf("%d of %d pods Ready", replicas, replicas))
	b.sees("#lane-scaling", "Replica changes")
	b.sees("#plot-pending", "Pending pods")
	b.fits("workload")
	b.open("/pools/checkout")
	b.sees("#lane-change", "2")
	b.fits("pool")
	s.awaitSamples(t)
	b.open("/timeline?pool=checkout")
	b.sees("#event-list", "Room for payments")
	b.picture("timeline")
}

// awaitSamples waits until the timeline has begun. For a picture, it waits for some minutes more of it.
func (s *server) awaitSamples(t *testing.T) {
	t.Helper()
	wanted := 0
	Eventually(t, func() error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.client.URL+"/api/v1/timeline?range=1h", nil)
		Check(t, err)
		request.Header.Set("Authorization", "Bearer "+s.client.Token)
		response, err := http.DefaultClient.Do(request)
		Check(t, err)
		defer response.Body.Close()
		var chart timeline.Chart
		err = json.NewDecoder(response.Body).Decode(&chart)
		if wanted == 0 {
			wanted = max(1, len(chart.Points)+map[bool]int{true: 3}[*screenshots != ""])
		}
		return errors.Join(err, Unless(len(chart.Points) >= wanted, "%d of %d samples", len(chart.Points), wanted))
	})
}
