package pool_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

// twoDeployments has 8 pods of web and 7 of api on three nodes.
func twoDeployments(patch string) *fixture.Cluster {
	c := withNodes(0)
	for n := range 3 {
		var pods []pod
		for i := n * 5; i < n*5+5; i++ {
			pods = append(pods, pod{Name: fmt.Sprint("p", i), App: []string{"web", "api"}[i%2], CPU: "100m", Patch: patch})
		}
		c.Node(node{Name: fmt.Sprint("n", n)}, pods...)
	}
	return c
}

func withCode(findings plan.Findings, code string) plan.Finding {
	return lists.Find(findings, func(f plan.Finding) bool { return f.Code == code })
}

func TestStrandedPodsAreNamedByWorkload(t *testing.T) {
	impact, findings := assess(twoDeployments(""), `spec: {template: {spec: {taints: [{key: dedicated, effect: NoSchedule}]}}}`)
	same(t, len(impact.Pods), 15)
	same(t, slices.Sorted(slices.Values(lists.Map(plan.GroupPods(impact.Pods), plan.PodGroup.Title))),
		[]string{"7 pods of default/Deployment/api", "8 pods of default/Deployment/web"})
	finding(t, findings, plan.Warning, "pods-stranded", "15 pods will have nowhere to run: ", "8 pods of default/Deployment/web")
}

func TestBlockingPodsAreGroupedAndStillCounted(t *testing.T) {
	impact, findings := assess(twoDeployments(`metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`), addLabel)
	blocked := withCode(findings, "do-not-disrupt")
	same(t, len(blocked.Details), 15)
	same(t, slices.Sorted(slices.Values(lists.Map(blocked.Listed(), func(g plan.DetailGroup) string { return g.Text }))), []string{
		"7 pods of default/Deployment/api: the pod has the do-not-disrupt annotation",
		"8 pods of default/Deployment/web: the pod has the do-not-disrupt annotation",
	})
	same(t, len(impact.Nodes[0].Blockers), 2)
}

func TestAPauseSaysThatDrainingNodesStillGo(t *testing.T) {
	c := withNodes(1)
	c.Node(node{Name: "waits", Drifted: "AMIDrift"})
	c.Node(node{Name: "drains", Drifted: "AMIDrift", Patch: "spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}"})
	pause := fixture.Budgets(`{nodes: "0", reasons: [Drifted]}`)
	_, findings := assess(c, pause)
	finding(t, findings, plan.Info, "still-draining", "Nodes that are already draining still go", "1 node of default is draining now")
	same(t, withCode(findings, "still-draining").Details, []string{"drains"})

	_, findings = assess(withNodes(2), pause)
	same(t, slices.Contains(findings.Codes(), "still-draining"), false)
}
