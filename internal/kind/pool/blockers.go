package pool

import (
	"fmt"
	"slices"
	"strings"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
)

// blocker is something on a node that keeps Karpenter from disrupting it.
type blocker struct {
	code string // of the finding that reports it
	text string
	pod  *snapshot.Pod // nil if it is the node's own
	// lasting is set if waiting will not clear it.
	lasting bool
	// yields is set if drift overrides it, because the node has a termination grace period.
	yields bool
}

const (
	codeDoNotDisrupt = "do-not-disrupt"
	codePDB          = "pdb-blocks"
)

func blockers(cluster *snapshot.Snapshot, node *snapshot.Node, now time.Time) []blocker {
	var found []blocker
	if node.DoNotDisrupt {
		found = append(found, blocker{code: codeDoNotDisrupt, text: "the node has the do-not-disrupt annotation", lasting: true})
	}
	for _, pod := range node.Pods {
		hold := simulate.HoldOf(cluster, pod, now)
		if hold.By == "" {
			continue
		}
		b := blocker{code: codeDoNotDisrupt, text: hold.Why, pod: pod, lasting: hold.Lasting, yields: node.Claim != nil && node.Claim.GracePeriod != nil}
		if hold.By == simulate.ByPDB {
			b.code = codePDB
		}
		found = append(found, b)
	}
	return found
}

// detail has the same cause for all the pods that one PDB or annotation holds.
func (b blocker) detail(line string) plan.PodDetail {
	if b.pod == nil {
		return plan.PodDetail{Line: line}
	}
	cause := strings.NewReplacer("pod "+b.pod.Key(), "the pod", "pod "+b.pod.Name, "the pod").Replace(b.text)
	return plan.PodDetail{Pod: b.pod.Key(), Workload: b.pod.Workload(), Cause: cause, Line: line}
}

// pacer answers for a pool's budgets.
type pacer struct {
	budgets []karpv1.Budget
	// counted are the nodes that percentages are taken of, and busy those that already use the budget up.
	counted, busy int
}

func newPacer(pool *snapshot.Pool, nodes []*snapshot.Node) pacer {
	p := pacer{budgets: pool.Spec.Disruption.Budgets}
	for _, node := range nodes {
		if node.Claim == nil || !node.Claim.Initialized || node.Claim.Terminating {
			continue
		}
		p.counted++
		if !node.Ready || node.Leaving() {
			p.busy++
		}
	}
	// Any percentage of no nodes is zero, which says nothing about the budget.
	p.counted = max(p.counted, 1)
	return p
}

func (p pacer) at(reason karpv1.DisruptionReason, t time.Time) plan.Allowance {
	return budget.At(p.budgets, p.counted, reason, t)
}

func (p pacer) nextWindow(reason karpv1.DisruptionReason, now time.Time) time.Time {
	return budget.NextWindow(p.budgets, p.counted, reason, now)
}

// spans is a line of the calendar.
func (p pacer) spans(reason karpv1.DisruptionReason, from, to time.Time) []plan.Span {
	return budget.Line(budget.Spans(p.budgets, p.counted, reason, from, to))
}

// flickers reports whether the allowance changes too often for the calendar to show each time.
func (p pacer) flickers(now time.Time) bool {
	from, to := CalendarSpan(now)
	return slices.ContainsFunc(budget.Reasons, func(reason karpv1.DisruptionReason) bool {
		return budget.Flickers(budget.Spans(p.budgets, p.counted, reason, from, to))
	})
}

// wait says why the budgets let no further node go, and until when. It is empty if they do.
func (p pacer) wait(reason karpv1.DisruptionReason, now time.Time) (why string, until time.Time) {
	switch allowed := p.at(reason, now); {
	case allowed == 0:
		return fmt.Sprintf("the budget for %s nodes is zero", reason), p.nextWindow(reason, now)
	case allowed != plan.Unlimited && p.busy >= int(allowed):
		return fmt.Sprintf("the budget of %s is spent on nodes that are leaving or not Ready", allowed), time.Time{}
	default:
		return "", time.Time{}
	}
}
