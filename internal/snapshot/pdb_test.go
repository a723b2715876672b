package snapshot_test

import (
	"fmt"
	"slices"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/berth-dev/berth/internal/snapshot"
)

func TestABudgetCoversThePodsThatItsSelectorMatches(t *testing.T) {
	someLabels := rapid.MapOf(rapid.SampledFrom([]string{"app", "team", "tier"}), rapid.SampledFrom([]string{"", "a", "b"}))
	expressions := rapid.SampledFrom([][]metav1.LabelSelectorRequirement{
		nil, {{Key: "app", Operator: metav1.LabelSelectorOpDoesNotExist}}, {{Key: "tier", Operator: metav1.LabelSelectorOpIn, Values: []string{"a", "b"}}},
	})
	rapid.Check(t, func(t *rapid.T) {
		b, pod := snapshot.NewBuilder("test"), &snapshot.Pod{Shape: &snapshot.Shape{Labels: someLabels.Draw(t, "pod")}}
		var want, got []string
		for n := range 6 {
			raw := policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(n)}}
			if n > 0 { // One without a selector covers nothing.
				raw.Spec.Selector = &metav1.LabelSelector{MatchLabels: someLabels.Draw(t, "labels"), MatchExpressions: expressions.Draw(t, "expressions")}
			}
			pdb := snapshot.TrimPDB(&raw)
			if err := b.Add(snapshot.ResourceFor("PodDisruptionBudget", ""), &raw); err != nil {
				t.Fatal(err)
			}
			if pdb.Selector.Matches(pod.Labels) {
				want = append(want, pdb.Name)
			}
		}
		for _, pdb := range b.Snapshot(snapshot.Health{}, snapshot.PoolSchema{}).PDBsOf(pod) {
			got = append(got, pdb.Name)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
