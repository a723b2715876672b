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

// Catalogue has every pod, by namespace and name, with what lists and searches ask of it close together in memory.
// A pass that visited the pods themselves would spend nine tenths of its time in cache misses.
type Catalogue []*Drawer

// Drawer is a run of pods of one namespace. It is never empty, and small, since a change to one pod makes it anew.
type Drawer struct {
	Namespace string
	Cards     []Card
	// Repellent is set if one of its pods RepelsWidely.
	Repellent bool
	names     string
}

const mostInADrawer = 64

// Card sums a pod up.
type Card struct {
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
func (c *Card) State() PodState { return PodStates[c.state] }

// Name is that of the pod on a card.
func (d *Drawer) Name(card int) string {
	if card == 0 {
		return d.names[:d.Cards[0].nameEnd]
	}
	return d.names[d.Cards[card-1].nameEnd:d.Cards[card].nameEnd]
}

// MayName is false if no pod here has a text in its name.
func (d *Drawer) MayName(text string) bool { return strings.Contains(d.names, text) }

//nolint:gosec // Each amount is clamped, or far from its type's limit.
func cardOf(pod *Pod) Card {
	return Card{
		Pod: pod, Node: unique.Make(pod.Node), Created: uint32(max(pod.CreatedUnix, 0)), Restarts: pod.Restarts,
		CPU: int32(min(pod.Requests[corev1.ResourceCPU], math.MaxInt32)), state: uint8(slices.Index(PodStates, pod.State())), repels: pod.RepelsWidely(),
	}
}

// newDrawer takes what cards it can from an old drawer, so as to visit only the pods that are new.
func newDrawer(old *Drawer, pods []*Pod) *Drawer {
	d, names, end := &Drawer{Namespace: pods[0].Namespace, Cards: make([]Card, len(pods))}, make([]string, 0, mostInADrawer), 0
	for i, pod := range pods {
		if at := slices.IndexFunc(old.Cards, func(c Card) bool { return c.Pod == pod }); at >= 0 {
			d.Cards[i], names = old.Cards[at], append(names, old.Name(at))
		} else {
			d.Cards[i], names = cardOf(pod), append(names, pod.Name)
		}
		end += len(names[i])
		d.Cards[i].nameEnd = uint16(end) //nolint:gosec // A name has at most 253 bytes.
		d.Repellent = d.Repellent || d.Cards[i].repels
	}
	d.names = strings.Join(names, "")
	return d
}

// In returns the part for one namespace.
func (c Catalogue) In(namespace string) Catalogue {
	from, _ := slices.BinarySearchFunc(c, namespace, func(d *Drawer, namespace string) int { return cmp.Compare(d.Namespace, namespace) })
	to := from
	for to < len(c) && c[to].Namespace == namespace {
		to++
	}
	return c[from:to:to]
}

// Pods yields them all, Pending ones and orphans included.
func (c Catalogue) Pods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, d := range c {
			for i := range d.Cards {
				if !yield(d.Cards[i].Pod) {
					return
				}
			}
		}
	}
}

// edited returns the catalogue as some edits leave it, sharing the drawers that they do not reach.
func (c Catalogue) edited(edits podEdits) Catalogue {
	if len(edits) == 0 {
		return c
	}
	next := make(Catalogue, 0, len(c)+1)
	for len(edits) > 0 {
		at, found := c.drawerFor(edits[0].item)
		old := &Drawer{}
		next, c = append(next, c[:at]...), c[at:]
		if found {
			old, c = c[0], c[1:]
		}
		// These edits are the drawer's: those of its namespace that come before the next drawer's first pod.
		own := 1
		for own < len(edits) && edits[own].item.Namespace == edits[0].item.Namespace && (len(c) == 0 || edits[own].item.Compare(c[0].Cards[0].Pod) < 0) {
			own++
		}
		pods := edits[:own].onto(slices.AppendSeq(make([]*Pod, 0, mostInADrawer), Catalogue{old}.Pods()))
		for drawers := (len(pods) + mostInADrawer - 1) / mostInADrawer; drawers > 0; drawers-- {
			size := len(pods) / drawers
			next, pods = append(next, newDrawer(old, pods[:size])), pods[size:]
		}
		edits = edits[own:]
	}
	return append(next, c...)
}

// drawerFor finds where a pod is or belongs. If its namespace has no drawer, that is where the first one goes.
func (c Catalogue) drawerFor(pod *Pod) (index int, found bool) {
	after, exact := slices.BinarySearchFunc(c, pod, func(d *Drawer, pod *Pod) int {
		return cmp.Or(cmp.Compare(d.Namespace, pod.Namespace), cmp.Compare(d.Name(0), pod.Name))
	})
	if !exact && after > 0 && c[after-1].Namespace == pod.Namespace {
		return after - 1, true
	}
	return after, after < len(c) && c[after].Namespace == pod.Namespace
}
