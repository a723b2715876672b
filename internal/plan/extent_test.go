package plan_test

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/plan"
)

func TestWhatGoesBeyondAFingerprint(t *testing.T) {
	warning := func(details ...string) plan.Findings {
		return plan.Findings{{Severity: plan.Warning, Code: "blocked", Message: "Nodes are blocked.", Details: details}}
	}
	stranded := func(workload string) plan.Impact {
		return plan.Impact{PodFates: plan.PodFates{PodsStranded: []string{"a/pod"}, Pods: []plan.PodImpact{{Fate: plan.Stranded, Workload: workload}}}}
	}
	replacing := func(nodes ...string) plan.Target {
		return plan.Target{Impact: plan.Impact{NodeRoll: plan.NodeRoll{NodesReplaced: nodes}}}
	}
	worseOff := func(workloads int) (t plan.Target) {
		t.Impact.Runtimes = []plan.RuntimeImpact{{Workloads: make([]plan.NextPod, workloads)}}
		return t
	}
	maybe := plan.Target{Impact: plan.Impact{NodeRoll: plan.NodeRoll{NodesMaybeReplaced: []string{"a"}}}}
	for name, test := range map[string]struct {
		reviewed, fresh plan.Target
		want            string
	}{
		"other nodes":          {replacing("a", "b"), replacing("c", "d"), ""},
		"fewer nodes":          {replacing("a", "b"), replacing("a"), ""},
		"more nodes":           {replacing(), replacing("a"), "The number of nodes replaced has grown from 0 to 1."},
		"no longer certain":    {replacing("a"), maybe, ""},
		"now certain":          {maybe, replacing("a"), "The number of nodes replaced has grown from 0 to 1."},
		"a new warning":        {plan.Target{}, plan.Target{Findings: warning()}, "There is a new warning: Nodes are blocked."},
		"a warning that grows": {plan.Target{Findings: warning("a")}, plan.Target{Findings: warning("b", "c")}, "A warning now covers more: Nodes are blocked."},
		"another workload": {
			plan.Target{Impact: stranded("a/Job/x")}, plan.Target{Impact: stranded("a/Job/y")}, "The number of stranded pods of a/Job/y has grown from 0 to 1.",
		},
		"more next pods":  {worseOff(1), worseOff(2), "The number of workloads whose next pod is worse off has grown from 1 to 2."},
		"another cluster": {replacing("a"), plan.Target{Cluster: "b", Impact: replacing("a").Impact}, "The number of nodes replaced has grown from 0 to 1."},
	} {
		t.Run(name, func(t *testing.T) {
			digest, extent := plan.ParseFingerprint(plan.Fingerprint("abc", []plan.Target{test.reviewed}))
			if got := strings.Join(test.fresh.Beyond(extent), " "); digest != "abc" || got != test.want {
				t.Errorf("got %q, %q", digest, got)
			}
		})
	}
}
