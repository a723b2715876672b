package autoscaler_test

// Each test here reduces a public report. The one on a busy AKS cluster is in the fleet package.

import (
	"os"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestReportAzuresOwnPresetIsRefusedOverItsUnits(t *testing.T) {
	aks := onAKS(scene(), "1.33.2", "")
	same(t, *apply(t, aks, "scale-down-delay-after-add: 0s").changes[0].After, "0m")
	apply(t, aks, "scale-down-delay-after-failure: 30s").finds(t, "invalid-value", "error", "write 0m or 1m")
}

func TestReportAValidGoDurationIsNotValidOnAKS(t *testing.T) {
	same(t, *apply(t, onAKS(scene(), "1.33.2", ""), "scan-interval: 1m").changes[0].After, "60s")
	same(t, apply(t, onAKS(scene(), "1.33.2", "scan-interval: 60s"), "scan-interval: 1m").changes, nil)
}

func TestReportTheLowerOfTwoDeletionLimitsWins(t *testing.T) {
	old := running("v1.25.0", "--max-empty-bulk-delete=10", "--max-scale-down-parallelism=100").Snapshot()
	target, _ := autoscaler.Find(old, "")
	effective, _ := target.Effective(key("max-empty-bulk-delete"))
	same(t, effective, "10")
	same(t, apply(t, old, "max-empty-bulk-delete: 50").after.Deployment.Words[1:],
		[]string{"--max-empty-bulk-delete=50", "--max-scale-down-parallelism=50"})
	for _, tag := range []string{"v1.32.0", "v1.33.0"} {
		same(t, apply(t, running(tag).Snapshot(), "max-empty-bulk-delete: 50").after.Deployment.Words[1:], []string{"--max-scale-down-parallelism=50"})
	}
}

func TestReportTheLocalStorageDefaultDiffers(t *testing.T) {
	c := running("v1.34.3")
	c.GroupNode("n", "general", 4, pod{Name: "p", Patch: `spec: {volumes: [{name: scratch, emptyDir: {}}]}`})
	own, managed := apply(t, c.Snapshot(), ""), apply(t, onAKS(c, "1.35.0", ""), "")
	own.is(t, "n", plan.Stays, "default/p", "local storage (scratch)")
	managed.is(t, "n", plan.Candidate)
	value, given := own.after.Effective(key("skip-nodes-with-local-storage"))
	if value != "true" || given || managed.after.Default(key("skip-nodes-with-local-storage")) != "false" {
		t.Errorf("self-managed has %s (given: %v)", value, given)
	}
}

func TestReportDaemonSetsKeepAnIdleNode(t *testing.T) {
	c := running("v1.34.3")
	c.Add(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: default, name: logs}}`)
	c.GroupNode("n", "general", 2, pod{CPU: "1100m", Patch: `metadata: {ownerReferences: [{kind: DaemonSet, name: logs, controller: true}]}`})
	apply(t, c.Snapshot(), "").is(t, "n", plan.Stays, "55% of its CPU")
	o := apply(t, c.Snapshot(), "ignore-daemonsets-utilization: true")
	same(t, o.verdict("n").Utilization, 0)
	same(t, [2]plan.Outcome{o.verdict("n").Before, o.verdict("n").After}, [2]plan.Outcome{plan.Stays, plan.Candidate})
}

func TestReportCoreDNSPinsANode(t *testing.T) {
	with := func(tag, created string) outcome {
		c := running(tag)
		c.GroupNode("n", "general", 4, pod{Name: "coredns", Patch: `metadata: {namespace: kube-system, creationTimestamp: "` + created + `"}`})
		return apply(t, c.Snapshot(), "")
	}
	with("v1.32.7", "2026-01-01T00:00:00Z").is(t, "n", plan.Stays, "kube-system/coredns", "without a PDB", "skip-nodes-with-system-pods")
	with("v1.33.4", "2027-01-14T14:30:00Z").is(t, "n", plan.Stays, "stops blocking when it is 1h old, on Thu 14 Jan 2027 15:30 UTC")
	with("v1.33.4", "2026-01-01T00:00:00Z").is(t, "n", plan.Candidate)
}

func TestReportANearlyEmptyNodeStaysForAnOwnerlessPod(t *testing.T) {
	c := running("v1.34.3")
	c.GroupNode("n", "general", 4, pod{Name: "notebook", CPU: "200m", Patch: `metadata: {ownerReferences: null}`})
	apply(t, c.Snapshot(), "").is(t, "n", plan.Stays, "default/notebook has no controller")
}

func TestReportAPriorityConfigMapWithoutItsExpander(t *testing.T) {
	with := func(priorities string) *snapshot.Snapshot {
		c := running("v1.34.3", "--expander=least-waste", "--nodes=0:5:spot-large", "--nodes=0:5:ondemand")
		if priorities != "" {
			c.Add(configMap(snapshot.PriorityConfigMap, "priorities", priorities))
		}
		return c.Snapshot()
	}
	apply(t, with("10: [.*spot.*]"), "expander: random").finds(t, "priorities-unused", "warning", "has no effect")
	apply(t, with(""), "expander: priority").finds(t, "priorities-missing", "warning", "create it")
	apply(t, with("high: spot"), "expander: priority").finds(t, "priorities-missing", "not valid")
	apply(t, with("10: [.*spot.*]"), "expander: priority").finds(t, "priorities-unmatched", "[ondemand]")
}

const textStatus = `Cluster-autoscaler status at 2027-01-14 14:49:00.5 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=3 unready=0 registered=3)
  ScaleDown:   CandidatesPresent (candidates=2)

NodeGroups:
  Name:        eks-general-1a2b
  Health:      Unhealthy (ready=3 unready=0 cloudProviderTarget=4 (minSize=1, maxSize=4))
  ScaleUp:     Backoff (ready=3 cloudProviderTarget=4)
  ScaleDown:   CandidatesPresent (candidates=2)
`

func TestReportTheStatusChangedItsFormat(t *testing.T) {
	status := func(text string, now time.Time) autoscaler.Status {
		c := running("v1.29.0")
		if text != "" {
			c.Add(configMap(snapshot.StatusConfigMap, "status", text))
		}
		target, _ := autoscaler.Find(c.Snapshot(), "")
		return target.Status(c.Snapshot(), now)
	}
	same(t, status(textStatus, fixture.Now).Groups, []autoscaler.GroupStatus{
		{Name: "eks-general-1a2b", Health: "Unhealthy", ScaleUp: "Backoff", Ready: 3, Min: 1, Target: 4, Max: 4, Candidates: 2},
	})
	recorded, err := os.ReadFile("testdata/status-configmap.yaml")
	same(t, err, nil)
	parsed := autoscaler.ParseStatus(fixture.YAML(string(recorded)).At("data", "status").Text())
	if parsed.Cluster.Health != "Healthy" || parsed.Cluster.Candidates != 11 || parsed.Groups[0].Target != 26 || parsed.Time.IsZero() {
		t.Errorf("got %+v", parsed)
	}
	for says, got := range map[string]autoscaler.Status{
		"There is no ConfigMap": status("", fixture.Now),
		"cannot read":           status("{{{", fixture.Now),
		"1 hour old":            status(textStatus, fixture.Now.Add(time.Hour)),
	} {
		contains(t, got.Unknown, says)
		same(t, got.Cluster.Health, "")
	}
}

func TestUpstreamStatuses(t *testing.T) {
	text := autoscaler.ParseStatus(sandboxtest.Upstream(t, "autoscaler", "status-text-pre-1.30.txt"))
	same(t, text.Groups, []autoscaler.GroupStatus{{Name: "pool1", Health: "Healthy", ScaleUp: "NoActivity", Ready: 10, Min: 1, Target: 10}})
	same(t, text.Time.Year(), 2022)
	yaml := autoscaler.ParseStatus(sandboxtest.Upstream(t, "autoscaler", "status-yaml-1.36.yaml"))
	group := yaml.Groups[0]
	same(t, []int{group.Min, group.Target, group.Max, group.Ready, group.Candidates, yaml.Time.Year()}, []int{2, 8, 12, 4, 2, 2023})
	contains(t, group.Backoff, "QUOTA_EXCEEDED: ⟦Instance")
}

func TestReportRemovingNodesOneAtATime(t *testing.T) {
	const slow = "scan-interval: 120s, scale-down-delay-after-delete: 600s, max-empty-bulk-delete: 1"
	apply(t, running("v1.28.0").Snapshot(), slow).finds(t, "removal-pace", "limits empty nodes removed at once (1)", "--max-drain-parallelism=1", "10m")
	apply(t, running("v1.34.3").Snapshot(), slow).finds(t, "removal-pace", "--max-scale-down-parallelism=1 limits all removals")
}
