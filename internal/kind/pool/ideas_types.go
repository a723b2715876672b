package pool

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// widener finds instance types that a pool might gain by, and the requirements that would let them in.
type widener struct {
	pool         *snapshot.Pool
	cloud        provider.Provider
	requirements scheduling.Requirements
	// plain are the catalogue's types for ordinary pods, and allowed those of them that the pool has.
	plain, allowed []*catalogue.Type
}

// ordinary are EC2's categories and Azure's families that neither burst nor have accelerators or large disks.
var ordinary = sets.New("c", "m", "r", "D", "E", "F")

func newWidener(cluster *snapshot.Snapshot, pool *snapshot.Pool) widener {
	w := widener{pool: pool, cloud: provider.Of(pool.ClassRef()), requirements: simulate.Requirements(pool)}
	w.plain = lists.Filter(catalogue.Of(cluster, pool).Types, func(t *catalogue.Type) bool {
		category := labelOf(t, cmp.Or(w.cloud.CategoryKey, w.cloud.FamilyKey))
		return onDemandPrice(t) > 0 && t.Capacity[snapshot.GPU] == 0 && (ordinary.Has(category) || w.cloud.Group == provider.Kwok.Group)
	})
	w.allowed = lists.Filter(w.plain, func(t *catalogue.Type) bool { return len(w.refusing(t)) == 0 })
	return w
}

func labelOf(t *catalogue.Type, key string) string { return cmp.Or(t.Labels[key]...) }

func onDemandPrice(t *catalogue.Type) float64 {
	return lists.Find(t.Offerings, func(o catalogue.Offering) bool {
		return o.Market.CapacityType == karpv1.CapacityTypeOnDemand && o.Availability == catalogue.Available
	}).Price
}

// refusing lists the keys of the requirements that keep a type out.
func (w widener) refusing(t *catalogue.Type) (keys []string) {
	for key, r := range w.requirements {
		values, told := t.Labels[key]
		absentWillDo := r.Operator() == corev1.NodeSelectorOpNotIn || r.Operator() == corev1.NodeSelectorOpDoesNotExist
		if told && !slices.ContainsFunc(values, r.Has) && (len(values) > 0 || !absentWillDo) {
			keys = append(keys, key)
		}
	}
	return keys
}

// keptOutOnlyBy reports whether each requirement against a type is on one of some keys, and lists its values. A NotIn is someone's decision.
func (w widener) keptOutOnlyBy(t *catalogue.Type, keys ...string) bool {
	return !slices.ContainsFunc(w.refusing(t), func(key string) bool {
		return !slices.Contains(keys, key) || w.requirements[key].Operator() != corev1.NodeSelectorOpIn || labelOf(t, key) == ""
	})
}

// hasArchitecture goes by the types, since a list of families can rule one out as well as its own label can.
func (w widener) hasArchitecture(arch string) bool {
	return slices.ContainsFunc(w.allowed, func(t *catalogue.Type) bool { return labelOf(t, corev1.LabelArchStable) == arch })
}

func (w widener) generation(t *catalogue.Type) int {
	generation, _ := strconv.Atoi(labelOf(t, w.cloud.GenerationKey)) // Zero where a provider has none.
	return generation
}

func cpusOf(t *catalogue.Type) int64 { return t.Capacity[corev1.ResourceCPU] }

// thrifty takes, for each proportion of memory to CPU, the two families that cost least, in the sizes that the pool has and no older than its own.
func (w widener) thrifty(arch func(string) bool) (types []*catalogue.Type) {
	if len(w.allowed) == 0 {
		return nil
	}
	oldest, sizes := slices.Min(lists.Map(w.allowed, w.generation)), sets.New(lists.Map(w.allowed, cpusOf)...)
	fit := lists.Filter(w.plain, func(t *catalogue.Type) bool {
		return sizes.Has(cpusOf(t)) && w.generation(t) >= oldest && arch(labelOf(t, corev1.LabelArchStable)) &&
			w.keptOutOnlyBy(t, w.cloud.FamilyKey, w.cloud.CategoryKey, w.cloud.GenerationKey, corev1.LabelArchStable, corev1.LabelInstanceTypeStable)
	})
	slices.SortStableFunc(fit, func(a, b *catalogue.Type) int {
		return cmp.Or(cmp.Compare(onDemandPrice(a)/float64(cpusOf(a)), onDemandPrice(b)/float64(cpusOf(b))), cmp.Compare(w.generation(b), w.generation(a)))
	})
	chosen := map[int][]string{}
	for _, t := range fit {
		proportion := int(math.Round(math.Log2(float64(t.Capacity[corev1.ResourceMemory]>>20) / float64(cpusOf(t)))))
		if family := labelOf(t, w.cloud.FamilyKey); len(chosen[proportion]) < 2 && !slices.Contains(chosen[proportion], family) {
			chosen[proportion] = append(chosen[proportion], family)
		}
		if slices.Contains(chosen[proportion], labelOf(t, w.cloud.FamilyKey)) {
			types = append(types, t)
		}
	}
	return types
}

// larger takes the pool's own families, up to four times its largest size.
func (w widener) larger() []*catalogue.Type {
	if len(w.allowed) == 0 {
		return nil
	}
	largest := slices.Max(lists.Map(w.allowed, cpusOf))
	families := sets.New(lists.Map(w.allowed, func(t *catalogue.Type) string { return labelOf(t, w.cloud.FamilyKey) })...)
	return lists.Filter(w.plain, func(t *catalogue.Type) bool {
		return cpusOf(t) > largest && cpusOf(t) <= 4*largest && families.Has(labelOf(t, w.cloud.FamilyKey)) &&
			w.keptOutOnlyBy(t, w.cloud.SizeKey, w.cloud.CPUKey, corev1.LabelInstanceTypeStable)
	})
}

// admit returns the requirements that have to be widened for some types, and the families that are let in by that.
func (w widener) admit(types []*catalogue.Type) (widened []Requirement, families []string) {
	more := map[string][]string{}
	for _, t := range types {
		for _, key := range w.refusing(t) {
			more[key], families = append(more[key], labelOf(t, key)), append(families, cmp.Or(labelOf(t, w.cloud.FamilyKey), t.Name))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(more)) {
		r := In(key, append(slices.Sorted(slices.Values(w.requirements[key].Values())), lists.Distinct(more[key])...)...)
		r.MinValues = w.requirements[key].MinValues
		widened = append(widened, r)
	}
	return widened, lists.Distinct(families)
}
