package simulate

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/snapshot"
)

// common are the resources that nearly every pod and node has.
var common = [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage}

// Indexes of common.
const (
	cpu = iota
	memory
	slots
)

// amounts is snapshot.Resources as a value that is cheap to add and compare.
type amounts struct {
	common [len(common)]int64
	rare   snapshot.Resources // shared, and never changed
}

func amountsOf(resources snapshot.Resources) (a amounts) {
	for name, amount := range resources {
		switch i := slices.Index(common[:], name); {
		case i >= 0:
			a.common[i] = amount
		case amount == 0:
		case a.rare == nil:
			a.rare = snapshot.Resources{name: amount}
		default:
			a.rare[name] = amount
		}
	}
	return a
}

func (a amounts) plus(b amounts) amounts {
	for i, amount := range b.common {
		a.common[i] += amount
	}
	if b.rare != nil {
		a.rare = a.rare.Clone()
		a.rare.Add(b.rare)
	}
	return a
}

func (a amounts) minus(b amounts) amounts {
	for i, amount := range b.common {
		a.common[i] -= amount
	}
	if b.rare != nil {
		a.rare = a.rare.Clone()
		a.rare.Sub(b.rare)
	}
	return a
}

// short returns the index of a common resource of which a has less than need asks for, or -1.
func (a *amounts) short(need *amounts) int {
	for i, amount := range need.common {
		if amount > 0 && a.common[i] < amount {
			return i
		}
	}
	return -1
}

func (a *amounts) holds(need *amounts) bool {
	return a.short(need) < 0 && (need.rare == nil || a.rare.Holds(need.rare))
}

// all yields the amounts that are not zero, the common ones first.
func (a amounts) all() iter.Seq2[corev1.ResourceName, int64] {
	return func(yield func(corev1.ResourceName, int64) bool) {
		for i, amount := range a.common {
			if amount != 0 && !yield(common[i], amount) {
				return
			}
		}
		for name, amount := range a.rare {
			if !yield(name, amount) {
				return
			}
		}
	}
}

func (a amounts) resources() snapshot.Resources { return maps.Collect(a.all()) }
