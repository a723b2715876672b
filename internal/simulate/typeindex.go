package simulate

import (
	"cmp"
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
)

// typeSet has a bit for each of a catalogue's types.
type typeSet = bitset.BitSet

// typeIndex turns requirements into sets of instance types.
type typeIndex struct {
	*catalogue.Catalogue
	columns map[string]*column
	// available and unsure are the types that each market offers.
	available, unsure map[*catalogue.Market]*typeSet
	// untold are the types that may have a resource, of which the catalogue cannot tell.
	untold    map[corev1.ResourceName]*typeSet
	withImage *typeSet // nil until it is needed
}

// column is the types by their value of one label.
type column struct {
	values          map[string]*typeSet
	absent, unknown *typeSet
}

func newTypeIndex(c *catalogue.Catalogue) *typeIndex {
	x := &typeIndex{
		Catalogue: c, columns: map[string]*column{}, untold: map[corev1.ResourceName]*typeSet{},
		available: map[*catalogue.Market]*typeSet{}, unsure: map[*catalogue.Market]*typeSet{},
	}
	for _, market := range c.Markets {
		x.available[market], x.unsure[market] = x.none(), x.none()
	}
	for i, t := range c.Types {
		for _, name := range t.Untold {
			if x.untold[name] == nil {
				x.untold[name] = x.none()
			}
			x.untold[name].Set(uint(i))
		}
		for _, offering := range t.Offerings {
			switch offering.Availability {
			case catalogue.Available:
				x.available[offering.Market].Set(uint(i))
			case catalogue.Unsure:
				x.unsure[offering.Market].Set(uint(i))
			}
		}
	}
	return x
}

// named returns the index of a type.
func (x *typeIndex) named(name string) (i int, listed bool) {
	return slices.BinarySearchFunc(x.Types, name, func(t *catalogue.Type, name string) int { return cmp.Compare(t.Name, name) })
}

// priceOf is zero if it is not known.
func (x *typeIndex) priceOf(name, zone, capacityType string) float64 {
	i, listed := x.named(name)
	if !listed {
		return 0
	}
	return lists.Find(x.Types[i].Offerings, func(o catalogue.Offering) bool { return o.Market.Zone == zone && o.Market.CapacityType == capacityType }).Price
}

func (x *typeIndex) none() *typeSet { return bitset.New(uint(len(x.Types))) }

func (x *typeIndex) every() *typeSet { return x.none().SetAll() }

func (x *typeIndex) column(key string) *column {
	if x.columns[key] != nil {
		return x.columns[key]
	}
	c := &column{values: map[string]*typeSet{}, absent: x.none(), unknown: x.none()}
	for i, t := range x.Types {
		values, known := t.Labels[key]
		if !known {
			c.unknown.Set(uint(i))
		} else if len(values) == 0 {
			c.absent.Set(uint(i))
		}
		for _, value := range values {
			if c.values[value] == nil {
				c.values[value] = x.none()
			}
			c.values[value].Set(uint(i))
		}
	}
	x.columns[key] = c
	return c
}

// told reports whether the catalogue says of any type whether it has the label.
func (c *column) told() bool { return len(c.values) > 0 || c.absent.Any() }

// meeting returns the types that are known to meet a requirement.
func (x *typeIndex) meeting(r *scheduling.Requirement) *typeSet {
	c, types := x.column(r.Key), x.none()
	if satisfies(nil, r) {
		types.InPlaceUnion(c.absent)
	}
	for value, with := range c.values {
		if r.Has(value) {
			types.InPlaceUnion(with)
		}
	}
	return types
}

// bootable returns the types that the class may have an image for.
func (x *typeIndex) bootable() *typeSet {
	if x.withImage != nil {
		return x.withImage
	}
	x.withImage = x.every()
	if x.Images != nil {
		x.withImage.ClearAll()
	}
	for _, image := range x.Images {
		types := x.every()
		for key, r := range image {
			types.InPlaceIntersection(x.meeting(r).Union(x.column(key).unknown))
		}
		x.withImage.InPlaceUnion(types)
	}
	return x.withImage
}

// inMarket reports whether a label goes with the offering, and not with the type.
func (x *typeIndex) inMarket(key string) bool {
	if len(x.Markets) == 0 {
		return false
	}
	_, has := x.Markets[0].Labels[key]
	return has
}

// choices counts the values of a label among some types, up to enough.
func (x *typeIndex) choices(key string, types *typeSet, enough int) (count int) {
	for _, with := range x.column(key).values {
		if count < enough && with.IntersectionCardinality(types) > 0 {
			count++
		}
	}
	return count
}

// ladder orders types by how much of a resource they have.
type ladder struct {
	steps   []int64    // rising
	atLeast []*typeSet // for each step, and an empty one after the last
}

func (x *typeIndex) newLadder(types *typeSet, amount func(i uint) int64) *ladder {
	type rung struct {
		index  uint
		amount int64
	}
	var rungs []rung
	for i := range types.EachSet() {
		rungs = append(rungs, rung{i, amount(i)})
	}
	slices.SortFunc(rungs, func(a, b rung) int { return cmp.Compare(b.amount, a.amount) })
	l := &ladder{atLeast: []*typeSet{x.none()}}
	for _, r := range rungs {
		if len(l.steps) == 0 || l.steps[len(l.steps)-1] != r.amount {
			l.steps, l.atLeast = append(l.steps, r.amount), append(l.atLeast, l.atLeast[len(l.steps)].Clone())
		}
		l.atLeast[len(l.steps)].Set(r.index)
	}
	slices.Reverse(l.steps)
	slices.Reverse(l.atLeast)
	return l
}

// from returns the types that have at least so much.
func (l *ladder) from(amount int64) *typeSet {
	i, _ := slices.BinarySearch(l.steps, amount)
	return l.atLeast[i]
}

// most is the largest amount among some types.
func (l *ladder) most(types *typeSet) int64 {
	above := sort.Search(len(l.steps), func(i int) bool { return l.atLeast[i].IntersectionCardinality(types) == 0 })
	if above == 0 {
		return 0
	}
	return l.steps[above-1]
}

// meets reports whether a node with one of some values, or without the label if there are none, meets a requirement.
func meets(values []string, r *scheduling.Requirement) bool {
	return slices.ContainsFunc(values, r.Has) || len(values) == 0 && satisfies(nil, r)
}
