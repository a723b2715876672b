package autoscaler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/visible"
)

func vet(tag string, line ...string) plan.Findings {
	return autoscaler.Kind{}.Vet(fixture.YAML(fixture.Autoscaler("cluster-autoscaler:"+tag, line, nil)))
}

func TestACommandLineIsReadAsTheAutoscalerDoes(t *testing.T) {
	const priorities = "--drain-priority-config=0:60|"
	// Each line has its words between bars. It has one finding, or none.
	for _, tc := range []struct{ tag, line, want string }{
		{"v1.37.0", "--v=4|-v=4|--namespace|cluster-autoscaler|--scan_interval|1m30s|--leader-elect=false|--max-nodes-total=0x10|--expander=$(E)", ""},
		{"v1.37.0", "--max-pod-eviction-time=(hidden_ab)|--(hidden_cd)|(hidden)", ""},
		{"v1.37.0", "--scan-interval=30|--scan-interval=30s", "error: The autoscaler does not start with --scan-interval=30. 30 has no unit; write"},
		{"v1.37.0", "--max-inactivity|1d|--namespace|cluster-autoscaler", "error: The autoscaler does not start with --max-inactivity=⟦1d⟧. Write a length"},
		{"v1.37.0", "--expander=leastwaste", "error: The autoscaler does not start with --expander=⟦leastwaste⟧. Write random, least-waste"},
		{"v1.30.0", "--expander=least-nodes", "error: The autoscaler does not start with --expander=least-nodes. The expander least-nodes needs version 1.31"},
		{"v1.37.0", "--regional=yes", "error: The autoscaler does not start with --regional=⟦yes⟧. Write true or false."},
		{"v1.37.0", "--cores-total=100", "error: The autoscaler does not start with --cores-total=100. Write MIN:MAX"},
		{"v1.37.0", "--cores-total=100:8", "error: The autoscaler does not start: the minimum in --cores-total is above"},
		{"v1.37.0", "--cloud-provider=aws|--nodes=0:0:a|--nodes=1:10:b|--nodes=$(MIN):3:c|--estimator=binpacking", ""},
		{"v1.37.0", "--cloud-provider=hetzner|--nodes=1:10:CPX51:FSN1:pool", ""},
		{"v1.37.0", "--cloud-provider=aws|--nodes=8:1:foo|--nodes=1:8:bar", "error: The autoscaler does not start with --nodes=8:1:foo. Write MIN:MAX:NAME"},
		{"v1.37.0", "--nodes|1:8", "error: The autoscaler does not start with --nodes=⟦1:8⟧. Write MIN:MAX:NAME"},
		{"v1.37.0", "--cloud-provider=azure|--nodes=-1:8:foo", "error: The autoscaler does not start with --nodes="},
		{"v1.37.0", "--cloud-provider=aws|--nodes=1:8:", "error: The autoscaler does not start with --nodes="},
		{"v1.37.0", "--cloud-provider=clusterapi|--nodes=8:1:foo", "warning: The autoscaler may not start with --nodes=8:1:foo"},
		{"v1.37.0", "--estimator=foo", "error: The autoscaler does not start with --estimator=⟦foo⟧. Write binpacking."},
		{"v1.37.0", "--cloud-provider=awss",
			"warning: Berth knows no cloud provider awss, and the autoscaler does not start with an unknown one. Did you mean aws?"},
		{"v1.37.0", "--cloud-provider=azrue", "warning: Berth knows no cloud provider azrue"},
		{"v1.37.0", "--cloud-provider=AWS", "warning: Berth knows no cloud provider ⟦AWS⟧"},
		{"v1.37.0", "--cloud-provider=mcm", ""},
		{"v1.37.0", "--cloud-provider=ibmcloud", ""},
		{"v1.37.0", "--scan-interval", "error: The autoscaler does not start: --scan-interval has no value"},
		{"v1.37.0", "--scan-interval 30s", "error: The autoscaler does not start: --scan-interval and its value are one argument"},
		{"v1.37.0", "-scan-interval=30s", "error: The autoscaler does not start: -scan-interval has one dash; write --scan-interval."},
		{"v1.33.0", "--max-empty-bulk-delete=5", "error: The autoscaler does not start with --max-empty-bulk-delete, which was removed in 1.33"},
		{"v1.37.0", "--scale-down-utilization-threshold=70", "warning: A profile would refuse --scale-down-utilization-threshold=70"},
		{"v1.37.0", "--scale-down-delay-after-add=-1s", "warning: A profile would refuse --scale-down-delay-after-add=-1s"},
		{"v1.37.0", "--skip-nodes-with-system-pods|false", "warning: --skip-nodes-with-system-pods is on"},
		{"latest", "--scan-intervall=5s", "warning: Berth knows no flag --scan-intervall, and the autoscaler does not start with an unknown one. Did you"},
		{"v1.37.0", "--s3cr3t-of-a-vendor", "warning: Berth knows no flag ⟦--s3cr3t-of-a-vendor⟧"},
		{"v1.38.0", "--something-new=1", ""},
		{"v1.36.1", "--enable-graceful-degradation", "warning: --enable-graceful-degradation came with version 1.37"},
		{"v1.37.0", "--enable-graceful-degradation", ""},
		{"v1.36.1", "--enable-dynamic-resource-allocation=false", ""},
		{"v1.37.0", "--enable-dynamic-resource-allocation=false", "error: The autoscaler does not start: from 1.37"},
		{"v1.37.0", "--predicate-parallelism=0", "error: The autoscaler does not start: --predicate-parallelism is less than 1"},
		{"v1.36.1", priorities + "--max-graceful-termination-sec=600", "error: The autoscaler does not start: it takes only one of"},
		{"v1.37.0", priorities + "--max-graceful-termination-sec=600", ""},
		{"v1.37.0", priorities + "--max-graceful-termination-sec=60", "error: The autoscaler does not start: it takes only one of"},
	} {
		found := vet(tc.tag, strings.Split("./cluster-autoscaler|"+tc.line, "|")...)
		got := strings.Join(lists.Map(found, func(f plan.Finding) string { return fmt.Sprint(f.Severity, ": ", f.Message) }), "\n")
		if !strings.HasPrefix(got, tc.want) || len(found) != min(len(tc.want), 1) {
			t.Errorf("%s %s: got %q, want %q", tc.tag, tc.line, got, tc.want)
		}
	}
	same(t, vet("v1.37.0", "/runner", "--also-stdout", "/cluster-autoscaler", "--v=4"), nil)
	same(t, vet("v1.37.0", "sh", "-c", "cluster-autoscaler --scan-interval=$SCAN"), nil)
}

func TestAManifestAndAProfileRefuseTheSameValues(t *testing.T) {
	cluster := running("v1.32.0").Snapshot()
	for _, key := range autoscaler.Keys {
		for _, value := range []string{"0", "1", "30", "101", "0.5", "-1", "1e1", "true", "yes", "0s", "-1s", "90s", "1d", "random", "random,price", "${x}"} {
			refused := autoscaler.Kind{}.Want(tree.Of(autoscaler.Spec{Settings: autoscaler.Settings{key.Name: document.Scalar(value)}}), cluster, fixture.Now).Findings
			if found := vet("v1.32.0", "./cluster-autoscaler", "--"+key.Name+"="+value); len(found) != len(refused) {
				t.Errorf("%s=%s: a profile gets %v, and a manifest %v", key.Name, value, refused, found)
			}
		}
	}
}

func TestUpstreamDeploymentsHaveNoFault(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(UpstreamDir(t), "autoscaler", "deploy-*.yaml"))
	Check(t, err)
	bundle := manifest.Bundle{Values: manifest.Values{"image tag": "1.30.1"}}
	for _, file := range files {
		content, err := os.ReadFile(file)
		Check(t, err)
		Check(t, bundle.Add(file, content, nil))
	}
	same(t, len(bundle.Manifests) >= 4, true)
	for _, m := range bundle.Manifests {
		for _, f := range (autoscaler.Kind{}).Vet(m.Object) {
			t.Errorf("%s: %s", m.Source, visible.Unquote(f.Message))
		}
	}
}

func TestARunningAutoscalersFlagsAreJudgedByWhatViewersSee(t *testing.T) {
	check := func(flag string) plan.Findings {
		cluster := running("v1.37.0", flag).Snapshot()
		target, err := autoscaler.Find(cluster, "")
		Check(t, err)
		return target.Check(cluster, fixture.Now).Of(plan.Warning)
	}
	same(t, check("--scan-interval=30").Codes(), []string{"invalid-value"})
	same(t, check("--expander=leastwaste").Codes(), []string{"unreadable-flag"})
	same(t, check("--expander=leastwaste"), check("--expander="+visible.Hidden))
	same(t, slices.Concat(check("--scan-interval=$(N)s"), check("--a-vendors-own=1")), nil)
}

func TestOnlyANewTemplateRestartsIt(t *testing.T) {
	c := running("v1.37.0")
	c.GroupNode("n", "general", 4)
	before := c.Snapshot()
	edit := func(patches ...string) (o outcome) {
		after, err := before.With(fixture.Patch(before.Autoscalers[0].Body, patches...))
		Check(t, err)
		o.Impact, o.findings = autoscaler.Kind{}.Assess(before, after, fixture.Now)
		return o
	}
	const relabelled = "spec: {template: {metadata: {labels: {a: b}}}}"
	same(t, edit(relabelled).findings.Codes(), []string{"restart"})
	same(t, edit("spec: {replicas: 2}").findings.Codes(), nil)
	same(t, edit(relabelled, "spec: {paused: true}").findings.Codes(), []string{"paused"})

	stopped := edit(relabelled, "spec: {replicas: 0}")
	same(t, stopped.findings.Codes(), []string{"no-replicas"})
	stopped.finds(t, "no-replicas", "warning")
	stopped.is(t, "n", plan.Stays, "has no replicas")
	same(t, stopped.verdict("n").Before, plan.Candidate)
	same(t, stopped.ScaleDownCandidates, nil)
}

func TestStartingAndSuspendedNodesDoNotHaltIt(t *testing.T) {
	const down, suspended = `{type: Ready, status: "False"}`, `{type: Suspended, status: "True"}`
	for _, tc := range []struct {
		tag, conditions string
		age             time.Duration
		halted          bool
	}{
		{"v1.37.0", down, time.Hour, true},
		{"v1.37.0", down, 10 * time.Minute, false},
		{"v1.36.0", down + "," + suspended, time.Hour, false},
		{"v1.35.2", down + "," + suspended, time.Hour, true},
	} {
		c := running(tc.tag)
		for i := range 4 {
			c.Add(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: n%d, creationTimestamp: %q}, status: {conditions: [%s]}}`,
				i, fixture.Now.Add(-tc.age).Format(time.RFC3339), tc.conditions))
		}
		if got := slices.Contains(apply(t, c.Snapshot(), "").findings.Codes(), "halted"); got != tc.halted {
			t.Errorf("%+v: halted is %t", tc, got)
		}
	}
}

func TestANewerVersionIsSaidToBe(t *testing.T) {
	same(t, apply(t, running("v1.37.3").Snapshot(), "").findings.Codes(), []string{"assumed-groups"})
	apply(t, running("v1.38.0").Snapshot(), "").finds(t, "newer-version", "follows the rules of 1.37")
}

func TestANodeThatAwaitsAPodOnlyMayGoInAForecast(t *testing.T) {
	c := running("v1.37.0")
	c.GroupNode("empty", "general", 4)
	c.GroupNode("job", "general", 4, pod{Patch: `metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion}}`})
	work := autoscaler.Kind{}.Work(nil, c.Snapshot(), fixture.Now)
	same(t, lists.Map(work.ScaleDown, func(r simulate.Removal) string { return fmt.Sprint(r.Node.Name, " ", r.Maybe) }), []string{"empty false", "job true"})
}
