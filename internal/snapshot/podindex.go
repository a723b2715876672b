package snapshot

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// PodIndex has every pod, by namespace and name, with what lists and searches ask of it close together in memory.
// A pass that visited the pods themselves would spend nine tenths of its time in cache misses.
type PodIndex []*PodChunk

// PodChunk is a run of pods of one namespace. It is never empty, and small, since a change to one pod makes it anew.
type PodChunk struct {
	Namespace string
	Entries   []PodEntry
	// Repellent is set if one of its pods RepelsWidely.
	Repellent bool
	names     string
}

const mostInAChunk = 64

// PodEntry sums a pod up.
type PodEntry struct {
	Pod  *Pod
	Node unique.Handle[string]
	// Created is in Unix seconds, and CPU in millicores.
	Created       uint32
	CPU, Restarts int32
	nameEnd       uint16
	state         uint8
	repels        bool
}

// State is the pod's.
func (c *PodEntry) State() PodState { return PodStates[c.state] }

// Name is that of the pod on an entry.
func (d *PodChunk) Name(entry int) string {
	if entry == 0 {
		return d.names[:d.Entries[0].nameEnd]
	}
	return d.names[d.Entries[entry-1].nameEnd:d.Entries[entry].nameEnd]
}

// MayName is false if no pod here has a text in its name.
func (d *PodChunk) MayName(text string) bool { return strings.Contains(d.names, text) }

//nolint:gosec // Each amount is clamped, or far from its type's limit.
func entryOf(pod *Pod) PodEntry {
	return PodEntry{
		Pod: pod, Node: unique.Make(pod.Node), Created: uint32(max(pod.CreatedUnix, 0)), Restarts: pod.Restarts,
		CPU: int32(min(pod.Requests[corev1.ResourceCPU], math.MaxInt32)), state: uint8(slices.Index(PodStates, pod.State())), repels: pod.RepelsWidely(),
	}
}

// newChunk takes what entries it can from an old chunk, so as to visit only the pods that are new.
func newChunk(old *PodChunk, pods []*Pod) *PodChunk {
	d, names, end := &PodChunk{Namespace: pods[0].Namespace, Entries: make([]PodEntry, len(pods))}, make([]string, 0, mostInAChunk), 0
	for i, pod := range pods {
		if at := slices.IndexFunc(old.Entries, func(c PodEntry) bool { return c.Pod == pod }); at >= 0 {
			d.Entries[i], names = old.Entries[at], append(names, old.Name(at))
		} else {
			d.Entries[i], names = entryOf(pod), append(names, pod.Name)
		}
		end += len(names[i])
		d.Entries[i].nameEnd = uint16(end) //nolint:gosec // A name has at most 253 bytes.
		d.Repellent = d.Repellent || d.Entries[i].repels
	}
	d.names = strings.Join(names, "")
	return d
}

// In returns the part for one namespace.
func (c PodIndex) In(namespace string) PodIndex {
	from, _ := slices.BinarySearchFunc(c, namespace, func(d *PodChunk, namespace string) int { return cmp.Compare(d.Namespace, namespace) })
	to := from
	for to < len(c) && c[to].Namespace == namespace {
		to++
	}
	return c[from:to:to]
}

// Pods yields them all, Pending ones and orphans included.
func (c PodIndex) Pods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, d := range c {
			for i := range d.Entries {
				if !yield(d.Entries[i].Pod) {
					return
				}
			}
		}
	}
}

// Count counts the pods in a state.
func (c PodIndex) Count(state PodState) (pods int) {
	wanted := slices.Index(PodStates, state)
	for _, d := range c {
		for i := range d.Entries {
			if int(d.Entries[i].state) == wanted {
				pods++
			}
		}
	}
	return pods
}

// edited returns the index as some edits leave it, sharing the chunks that they do not reach.
func (c PodIndex) edited(edits podEdits) PodIndex {
	if len(edits) == 0 {
		return c
	}
	next := make(PodIndex, 0, len(c)+1)
	for len(edits) > 0 {
		at, found := c.chunkFor(edits[0].item)
		old := &PodChunk{}
		next, c = append(next, c[:at]...), c[at:]
		if found {
			old, c = c[0], c[1:]
		}
		// These edits are the chunk's: those of its namespace that come before the next chunk's first pod.
		own := 1
		for own < len(edits) && edits[own].item.Namespace == edits[0].item.Namespace && (len(c) == 0 || edits[own].item.Compare(c[0].Entries[0].Pod) < 0) {
			own++
		}
		pods := edits[:own].onto(slices.AppendSeq(make([]*Pod, 0, mostInAChunk), PodIndex{old}.Pods()))
		for chunks := (len(pods) + mostInAChunk - 1) / mostInAChunk; chunks > 0; chunks-- {
			size := len(pods) / chunks
			next, pods = append(next, newChunk(old, pods[:size])), pods[size:]
		}
		edits = edits[own:]
	}
	return append(next, c...)
}

// chunkFor finds where a pod is or belongs. If its namespace has no chunk, that is where the first one goes.
func (c PodIndex) chunkFor(pod *Pod) (index int, found bool) {
	after, exact := slices.BinarySearchFunc(c, pod, func(d *PodChunk, pod *Pod) int {
		return cmp.Or(cmp.Compare(d.Namespace, pod.Namespace), cmp.Compare(d.Name(0), pod.Name))
	})
	if !exact && after > 0 && c[after-1].Namespace == pod.Namespace {
		return after - 1, true
	}
	return after, after < len(c) && c[after].Namespace == pod.Namespace
}
