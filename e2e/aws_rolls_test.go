package e2e

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

var rollCount = flag.Int("rolls", 3, "how many rolls to compare with the AWS provider")

// prediction is what Berth said of a roll, and how its pool was then.
type prediction struct {
	*roll
	plan.Impact
	pods   map[string]corev1.Pod
	nodes  sets.Set[string]
	stalls []string // the stranded pods that keep running
}

func TestRollsOnAWSEndAsPredicted(t *testing.T) {
	t.Parallel()
	outcomes := map[string]int{}
	// Karpenter works through every pool's types for each node that it considers, so ten pools are enough for one cluster.
	for rolls := range slices.Chunk(randomRolls(newDice(), *rollCount), len(rollKinds)) {
		t.Run("from "+rolls[0].name, func(t *testing.T) {
			box, manifest := onAWS(t), ""
			for _, r := range rolls {
				manifest += "---\n" + string(ec2Class(r.name, r.class)) + "\n" + ownPool(r.name, fixture.Budgets(`{nodes: "1"}`), r.pool) + r.objects
			}
			box.Put(t, manifest)
			s := serve(t, box.Kubeconfig())
			for _, r := range rolls {
				r.start(t, box, s)
			}
			for _, jams := range []bool{false, true} {
				compareRolls(t, box, s, lists.Filter(rolls, func(r *roll) bool { return r.jams == jams }), outcomes)
			}
		})
	}
	t.Logf("of %d rolls, these ended as predicted: %v", *rollCount, outcomes)
	if len(outcomes) < 3 {
		t.Error("the rolls did not cover every outcome")
	}
}

// compareRolls runs rolls side by side, and counts those that end as predicted.
func compareRolls(t *testing.T, box Box, s *server, rolls []*roll, outcomes map[string]int) {
	if len(rolls) == 0 {
		return
	}
	// Karpenter says why it leaves a node alone only once in two minutes, and has just said that each was new. A restart makes it forget.
	box.SuspendKarpenter()
	predictions := lists.Map(rolls, func(r *roll) prediction { return r.apply(t, box, s) })
	Check(t, box.ResumeKarpenter())
	var ended []prediction
	for _, p := range predictions {
		t.Run(p.name, func(t *testing.T) {
			t.Logf("{%s}: replaces %d of %d nodes; %d pods stall it and %d are left Pending",
				p.edit, len(p.NodesReplaced), p.nodes.Len(), len(p.stalls), len(p.PodsPending))
			if len(p.NodesReplaced) == 0 || len(p.NodesMaybeReplaced)+len(p.PodsUnknown) > 0 {
				t.Fatalf("predicted: %+v", p.Impact)
			}
			Eventually(t, func() error { return errors.Join(p.nodesEnded(t, box), p.podsEnded(t, box), p.gaveUp(t, box)) })
			ended = append(ended, p)
		})
	}
	for _, p := range ended {
		if err := errors.Join(p.nodesEnded(t, box), p.podsEnded(t, box)); err != nil {
			t.Errorf("%s did not stay as it ended: %v", p.name, err)
			continue
		}
		outcomes[p.outcome()]++
	}
}

// start waits until the roll's pods run, and Berth sees them.
func (r *roll) start(t *testing.T, box Box, s *server) {
	pods := r.nodes
	used := awaitPodEach(t, box, r.name, r.nodes)
	if r.onNode != nil {
		box.Put(t, r.onNode(sets.List(used)[0]))
		pods++
		awaitRunning(t, box, r.name, pods)
	}
	s.awaitPool(t, r.name, func(p api.Pool) bool { return p.Pods == pods && p.Nodes == r.nodes })
}

func (r *roll) liveNodes(t *testing.T, box Box) sets.Set[string] {
	return sets.New(nodesWith(claims(t, box, r.name), karpv1.ConditionTypeLaunched)...)
}

func (r *roll) apply(t *testing.T, box Box, s *server) prediction {
	p := prediction{roll: r, nodes: r.liveNodes(t, box)}
	p.pods, _ = livePods(t, box, r.name)
	asked := because(request(t, override(r.name, "pool: "+r.name+", "+r.edit)))
	asked.Typed = []string{r.name} // for a local volume
	made, err := s.client.Apply(t.Context(), asked)
	Check(t, err)
	p.Impact = made.Targets[0].Impact
	p.stalls = lists.Filter(p.PodsStranded, func(pod string) bool { return !slices.Contains(p.PodsPending, pod) })
	return p
}

func (p prediction) outcome() string {
	switch {
	case len(p.PodsPending) > 0:
		return "evicted"
	case len(p.stalls) > 0:
		return "stalled"
	default:
		return "finished"
	}
}

// nodesEnded checks that the named nodes are gone, but for those with a pod that stalls the roll, and that no others are.
func (p prediction) nodesEnded(t *testing.T, box Box) error {
	gone := sets.New(p.NodesReplaced...)
	for _, pod := range p.stalls {
		gone.Delete(p.pods[pod].Spec.NodeName)
	}
	diff := setDiff(sets.List(gone), sets.List(p.nodes.Difference(p.liveNodes(t, box))))
	return Unless(diff == "", "the nodes that went (-predicted +gone):\n%s", diff)
}

func (p prediction) podsEnded(t *testing.T, box Box) error {
	running, refused := livePods(t, box, p.name)
	for _, pod := range p.PodsStranded {
		if _, runs := running[pod]; runs != slices.Contains(p.stalls, pod) {
			return fmt.Errorf("whether %s runs: %t", pod, runs)
		}
	}
	return Unless(refused == len(p.PodsPending) && len(running) == len(p.pods)-refused,
		"of %d pods, %d run and %d are Pending", len(p.pods), len(running), refused)
}

// gaveUp checks that Karpenter has tried each pod that stalls the roll, since that nothing happens proves little.
func (p prediction) gaveUp(t *testing.T, box Box) error {
	if len(p.stalls) == 0 {
		return nil
	}
	for _, claim := range claims(t, box, p.name) {
		launched := claim.StatusConditions().Get(karpv1.ConditionTypeLaunched)
		if !launched.IsTrue() && strings.Contains(launched.Message, "Error getting launch template configs") {
			return nil
		}
	}
	return refusedToDrain(t, box, p.stalls, p.pods)
}
