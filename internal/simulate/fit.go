package simulate

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// fitter finds the first host for a pod without trying every host for every pod. While pods only arrive,
// a host that is too full or unsuitable for one pod stays so for all like it.
type fitter struct {
	// lanes numbers the different ways in which pods select and tolerate nodes.
	lanes map[string]int
	// passed is how many hosts at the front are of no use to a need.
	passed map[need]int
}

type need struct {
	lane        int
	cpu, memory int64
}

func (f *fitter) needOf(d *demand) need {
	if d.need.lane == 0 {
		if f.lanes == nil {
			f.lanes, f.passed = map[string]int{}, map[need]int{}
		}
		var key []byte
		for _, term := range d.terms {
			for _, label := range slices.Sorted(maps.Keys(term)) {
				// String has the operator and the bounds, and only the first few values.
				key = fmt.Append(key, term[label].String(), slices.Sorted(slices.Values(term[label].Values())))
			}
			key = append(key, '|')
		}
		for _, t := range d.Tolerations {
			key = fmt.Append(key, t.Key, " ", t.Operator, " ", t.Value, " ", t.Effect, ",")
		}
		if f.lanes[string(key)] == 0 {
			f.lanes[string(key)] = len(f.lanes) + 1
		}
		d.need = need{f.lanes[string(key)], d.Requests[corev1.ResourceCPU], d.Requests[corev1.ResourceMemory]}
	}
	return d.need
}

// reopen is for when a host has room again, or another has taken its place.
func (f *fitter) reopen(index int) {
	for n, passed := range f.passed {
		f.passed[n] = min(passed, index)
	}
}

// firstHost returns the first that takes a pod, and of which more holds.
func (s *simulation) firstHost(d *demand, zones zoneGate, more func(*host) bool) *host {
	n := s.fitter.needOf(d)
	first, front := s.fitter.passed[n], true
	for i, h := range s.hosts[min(first, len(s.hosts)):] {
		usable := !h.gone && h.mayTake(n, d)
		front = front && !usable
		if front {
			s.fitter.passed[n] = first + i + 1
		}
		if usable && zones.refusal(h.zone()) == "" && h.free.Holds(d.Requests) && s.getsAlong(d, h) && more(h) {
			s.current.lowest = min(s.current.lowest, first+i)
			return h
		}
	}
	return nil
}

func (h *host) mayTake(n need, d *demand) bool {
	if h.lanes == nil {
		h.lanes = map[int]bool{}
	}
	if n.cpu > 0 && h.free[corev1.ResourceCPU] < n.cpu || n.memory > 0 && h.free[corev1.ResourceMemory] < n.memory {
		return false
	}
	suits, known := h.lanes[n.lane]
	if !known {
		suits = h.suits(d)
		h.lanes[n.lane] = suits
	}
	return suits
}
