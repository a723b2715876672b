package e2e

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// Each case has a pool with no room, two large pods, and small ones that compete with them.
func TestTheLimitShownMakesEveryPodRunUnderKarpenter(t *testing.T) {
	t.Parallel()
	const small = 24
	allowing := func(zones []string, cpus ...string) string {
		return fixture.Requirements(fixture.In(fixture.Zone, zones...), fixture.In(provider.AWS.FamilyKey, "c6i", "m6i"), fixture.In(provider.AWS.CPUKey, cpus...))
	}
	deployment := func(pool, size string, replicas int, requests, placement string) string {
		return string(fixture.Patch(fixture.YAML(oneReplica(pool+"-"+size, "0", inPool(pool)+", "+placement)[len("---\n"):]),
			fmt.Sprintf("spec: {replicas: %d, template: {spec: {containers: [{name: app, image: app, resources: {requests: {%s}}}]}}}", replicas, requests)))
	}
	all, onlyA := sandbox.Zones, sandbox.Zones[:1]
	cases := []struct{ pool, before, after, placement, memory, fix string }{
		{"limited", allowing(all, "2", "16"), allowing(all, "2", "16"), "", "50Gi", "Raise"},
		{"larger", allowing(all, "2"), allowing(all, "2", "16"), "", "50Gi", "such as m6i.4xlarge"},
		{"smaller", allowing(all, "2"), allowing(all, "2"), "", "6Gi", "smaller request"},
		{"zoned", allowing(onlyA, "2", "16"), allowing(all, "2", "16"), inZoneC, "50Gi", "Raise the limit too"},
	}
	box := withCompany(t, 0)
	var objects fixture.Cluster
	for _, c := range cases {
		objects.Pool(c.pool, fixture.Class(provider.AWS, "default"), fixture.Template("taints: [{key: nodepool/"+c.pool+", effect: NoSchedule}]"),
			c.before, `spec: {limits: {cpu: "1", memory: 1Gi}, disruption: {consolidateAfter: Never}}`)
	}
	box.Put(t, objects.Manifest())
	Eventually(t, func() error { return poolsReady(t, box) })
	for _, c := range cases {
		box.Put(t, deployment(c.pool, "large", 2, "cpu: 500m, memory: 50Gi", c.placement))
		box.Put(t, deployment(c.pool, "small", small, "cpu: 1, memory: 1500Mi", ""))
	}
	podsOf := func(pool string) []corev1.Pod {
		pods, err := box.Client.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{LabelSelector: fmt.Sprintf("app in (%[1]s-large, %[1]s-small)", pool)})
		Check(t, err)
		return pods.Items
	}
	s := serve(t, box.Kubeconfig())
	Eventually(t, func() error {
		report, err := s.client.Pending(t.Context(), url.Values{"namespace": {"default"}})
		return errors.Join(err, Unless(report.Pods == len(cases)*(2+small), "%d pods are Pending", report.Pods))
	})

	for _, c := range cases {
		report, err := s.client.Pending(t.Context(), url.Values{"workload": {"default/" + c.pool + "-large"}})
		Check(t, err)
		shown := lists.Find(report.Cases[0].Pools[0].Obstacles, func(o simulate.Obstacle) bool { return o.Barrier == simulate.Limit })
		t.Log(c.pool, ": ", shown.Fix)
		figures := regexp.MustCompile(c.fix + `[^.]* at least (\d+) vCPU and ([\d.]+) GiB`).FindStringSubmatch(shown.Fix)
		if figures == nil {
			t.Fatalf("%s: there are no figures after %q", c.pool, c.fix)
		}
		box.Put(t, deployment(c.pool, "large", 2, "cpu: 500m, memory: "+c.memory, c.placement))
		box.Patch(t, pool.Ref(c.pool), c.after)
		box.Patch(t, pool.Ref(c.pool), fmt.Sprintf("spec: {limits: {cpu: %q, memory: %sGi}}", figures[1], figures[2]))
	}
	for _, c := range cases {
		Eventually(t, func() error {
			pods := podsOf(c.pool)
			waiting := lists.Pick(pods, func(pod corev1.Pod) (string, bool) { return pod.Name, pod.Spec.NodeName == "" })
			return Unless(len(pods) == 2+small && len(waiting) == 0, "of the %d pods of %s, %q have no node", len(pods), c.pool, waiting)
		})
	}
}

// Each pool lacks a zone that the spread of its pods needs, and has room for only some of them.
// Behind a taint no pod runs, so the spread shows only in what would follow.
func TestEitherFixOfASpreadMakesEveryPodRunUnderKarpenter(t *testing.T) {
	t.Parallel()
	const pods = 9
	in := func(zones ...string) string {
		return fixture.Requirements(fixture.In(fixture.Zone, zones...), fixture.In(corev1.LabelInstanceTypeStable, "m6i.large"))
	}
	cases := []struct {
		pool, after, spread, fix string
		tolerated                bool
	}{
		{"widened", in(sandbox.Zones...), hardSpread, "With eu-west-1c allowed", true},
		{"softened", in(sandbox.Zones[:2]...), strings.Replace(hardSpread, "DoNotSchedule", "ScheduleAnyway", 1), "With a preference", true},
		{"untolerated", in(sandbox.Zones...), hardSpread, "With eu-west-1c allowed", false},
	}
	box := withCompany(t, 0)
	var objects fixture.Cluster
	for _, c := range cases {
		objects.Pool(c.pool, fixture.Class(provider.AWS, "default"), fixture.Template("taints: [{key: nodepool/"+c.pool+", effect: NoSchedule}]"),
			in(sandbox.Zones[:2]...), `spec: {limits: {cpu: "8"}, disruption: {consolidateAfter: Never}}`)
	}
	box.Put(t, objects.Manifest())
	Eventually(t, func() error { return poolsReady(t, box) })
	placed := func(pool, spread string) string { return inPool(pool) + ", " + spread }
	for _, c := range cases {
		placement := placed(c.pool, hardSpread)
		if !c.tolerated {
			placement = strings.Replace(placement, "key: nodepool/", "key: other/", 1)
		}
		box.Put(t, deployment(c.pool, c.pool, pods, placement))
	}
	s := serve(t, box.Kubeconfig())

	for _, c := range cases {
		var figure []string
		waiting := pods
		if c.tolerated {
			waiting -= 2
		}
		Eventually(t, func() error {
			report, err := s.client.Pending(t.Context(), url.Values{"workload": {"default/" + c.pool}})
			figure = regexp.MustCompile(c.fix + `[^.]* at least (\d+) vCPU`).FindStringSubmatch(fmt.Sprint(report.Cases))
			return errors.Join(err, Unless(report.Pods == waiting && figure != nil, "no figure after %q in %+v", c.fix, report))
		})
		t.Log(c.pool, ": ", figure[0])
		box.Put(t, deployment(c.pool, c.pool, pods, placed(c.pool, c.spread)))
		box.Patch(t, pool.Ref(c.pool), c.after)
		box.Patch(t, pool.Ref(c.pool), fmt.Sprintf("spec: {limits: {cpu: %q}}", figure[1]))
	}
	for _, c := range cases {
		Eventually(t, func() error {
			running, waiting := livePods(t, box, "nodepool/"+c.pool)
			return Unless(len(running) == pods && waiting == 0, "in %s, %d pods run and %d wait", c.pool, len(running), waiting)
		})
	}
}

// A StatefulSet makes each pod only once the one before it runs, so just one of them is Pending.
func TestTheLimitShownHasRoomForAWholeStatefulSet(t *testing.T) {
	t.Parallel()
	const pods = 5
	box := withCompany(t, 10)
	var objects fixture.Cluster
	objects.Pool("ordered", fixture.Class(provider.AWS, "default"), fixture.Template("taints: [{key: nodepool/ordered, effect: NoSchedule}]"),
		fixture.Requirements(fixture.In(corev1.LabelInstanceTypeStable, "m6i.large")), `spec: {limits: {cpu: "0"}, disruption: {consolidateAfter: Never}}`)
	box.Put(t, objects.Manifest())
	Eventually(t, func() error { return poolsReady(t, box) })
	box.Put(t, strings.Replace(deployment("db", "db", pods, inPool("ordered")), "Deployment", "StatefulSet", 1))
	s := serve(t, box.Kubeconfig())

	var figure []string
	Eventually(t, func() error {
		report, err := s.client.Pending(t.Context(), url.Values{"workload": {"default/StatefulSet/db"}})
		figure = regexp.MustCompile(`at least (\d+) vCPU`).FindStringSubmatch(fmt.Sprint(report.Cases))
		return errors.Join(err, Unless(report.Pods == 1 && figure != nil, "no figure in %+v", report))
	})
	box.Patch(t, pool.Ref("ordered"), fmt.Sprintf("spec: {limits: {cpu: %q}}", figure[1]))
	Eventually(t, func() error {
		running, _ := livePods(t, box, "nodepool/ordered")
		return Unless(len(running) == pods, "%d pods run under a limit of %s", len(running), figure[1])
	})
}
