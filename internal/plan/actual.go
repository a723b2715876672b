package plan

import (
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Actual is what has become of a cluster since a change with a forecast took effect there.
type Actual struct {
	Size
	Load Load `json:"load"`
	// Began is when the change took effect, and Moved when a node last came or went.
	Began time.Time `json:"began"`
	Moved time.Time `json:"moved"`
	// Ends is when the last node is now expected to, and RollEnds the last drifted one, going by a forecast from the present state.
	Ends     time.Time `json:"ends,omitzero"`
	RollEnds time.Time `json:"rollEnds,omitzero"`
	// Closed is set once the figures are final. Unsettled is set if nodes still came and went then, or Berth was not looking.
	Closed    bool `json:"closed"`
	Unsettled bool `json:"unsettled,omitempty"`
	// Meanwhile are the other changes that have taken effect in the cluster in that time.
	Meanwhile []int64 `json:"meanwhile,omitempty"`
}

// Took is from the change until the last node came or went.
func (a Actual) Took() time.Duration { return a.Moved.Sub(a.Began) }

// Remaining is "about 4 minutes left". It is empty if no more is expected.
func (a Actual) Remaining(now time.Time) string { return timeLeft(a.Ends, now) }

// RollRemaining is the same for the roll alone.
func (a Actual) RollRemaining(now time.Time) string { return timeLeft(a.RollEnds, now) }

func timeLeft(end, now time.Time) string {
	if !end.After(now) {
		return ""
	}
	return words.About(end.Sub(now)) + " left"
}

// Since is a sentence on how the workloads differ from those of a forecast. It is empty if that is too little to matter.
func (l Load) Since(was Load) string {
	differs := func(is, was int64) bool { return math.Abs(float64(is-was)) > 0.02*float64(was) }
	if !differs(l.Millicores, was.Millicores) && !differs(l.Memory, was.Memory) {
		return ""
	}
	return fmt.Sprintf("The forecast was for %s, and there are %s.", was, l)
}

func (l Load) String() string {
	return fmt.Sprintf("%s with requests of %s and %s", words.Count(l.Pods, "pod"),
		snapshot.Quantity(corev1.ResourceCPU, l.Millicores), snapshot.Quantity(corev1.ResourceMemory, l.Memory))
}
