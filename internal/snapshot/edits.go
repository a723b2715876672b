package snapshot

import "slices"

// edit is an item that has come since the last snapshot, with sign 1, or gone, with -1. One that has changed has done both.
type edit[T any] struct {
	item *T
	sign int
}

// journal collects edits. An item that comes and goes between two snapshots leaves nothing in it.
type journal[T any] map[*T]int

func (j journal[T]) note(before, after *T) {
	for _, e := range [...]edit[T]{{before, -1}, {after, 1}} {
		j[e.item] += e.sign
		if e.item == nil || j[e.item] == 0 {
			delete(j, e.item)
		}
	}
}

// podEdits are by namespace and name.
type podEdits []edit[Pod]

func sortEdits(j journal[Pod]) podEdits {
	edits := make(podEdits, 0, len(j))
	for pod, sign := range j {
		edits = append(edits, edit[Pod]{pod, sign})
	}
	slices.SortFunc(edits, func(a, b edit[Pod]) int { return a.item.Compare(b.item) })
	return edits
}

// byNode has Pending pods under "".
func (edits podEdits) byNode() map[string]podEdits {
	groups := map[string]podEdits{}
	for _, e := range edits {
		groups[e.item.Node] = append(groups[e.item.Node], e)
	}
	return groups
}

// onto returns a sorted list as the edits leave it. It looks at few of the pods that stay: each is a cache miss.
func (edits podEdits) onto(old []*Pod) []*Pod {
	if len(edits) == 0 {
		return old
	}
	size := len(old)
	for _, e := range edits {
		size += e.sign
	}
	pods := slices.Grow([]*Pod(nil), size)
	for _, e := range edits {
		i, _ := slices.BinarySearchFunc(old, e.item, (*Pod).Compare)
		pods, old = append(pods, old[:i]...), old[i:]
		if e.sign > 0 {
			pods = append(pods, e.item)
		} else {
			old = old[1:]
		}
	}
	return slices.Clip(append(pods, old...))
}
