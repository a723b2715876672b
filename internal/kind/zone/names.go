package zone

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// components is the one component, or a sharding's shards. Those have random names, which only their pods and claims tell.
func (g group) components(cluster *snapshot.Snapshot, database *snapshot.Database) []string {
	if g.Sharding == "" {
		return []string{g.Component}
	}
	shardOf := regexp.MustCompile(`^` + regexp.QuoteMeta(g.Database) + `-(` + regexp.QuoteMeta(g.Sharding) + `-[a-z0-9]{3})-`)
	pods, seen := slices.Collect(maps.Keys(g.pods)), sets.New[string]()
	for _, claim := range cluster.VolumeClaimNames(g.Namespace) {
		for _, template := range g.part.VolumeClaimTemplates {
			pods = append(pods, strings.TrimPrefix(claim, template.Name+"-"))
		}
	}
	for _, name := range pods {
		if match := shardOf.FindStringSubmatch(name); match != nil {
			seen.Insert(match[1])
		}
	}
	for _, other := range partsOf(database) {
		seen.Delete(other.Component)
	}
	shards := sets.List(seen)
	wanted, _ := tree.As[int](shardingField(g.Subject).Inside("shards").Get(database.Body)) // The API server has checked it.
	for n := len(shards) + 1; n <= wanted; n++ {
		shards = append(shards, fmt.Sprintf("%s-%03d", g.Sharding, n)) // as long as the name that it will get
	}
	return shards
}

// ordinals are the numbers that a template's pods may take. Without any, they count from 0.
type ordinals struct {
	Ranges   []span
	Discrete []int32
}

type span struct{ Start, End int32 }

func (o ordinals) ascending() iter.Seq[int32] {
	ranges := slices.Clone(o.Ranges)
	for _, n := range o.Discrete {
		ranges = append(ranges, span{n, n})
	}
	if len(ranges) == 0 {
		ranges = append(ranges, span{0, math.MaxInt32 - 1})
	}
	slices.SortFunc(ranges, func(a, b span) int { return int(a.Start - b.Start) })
	return func(yield func(int32) bool) {
		var next int32
		for _, r := range ranges {
			for next = max(next, r.Start); next <= r.End && next < math.MaxInt32; next++ {
				if !yield(next) {
					return
				}
			}
		}
	}
}

// podNames are <database>-<component>[-<template>]-<ordinal>, without those taken offline.
func (g *group) podNames(component string, template instance) (names []string) {
	prefix, wanted := strings.TrimSuffix(g.Database+"-"+component+"-"+template.Name, "-"), int(ptr.Deref(template.Replicas, 1))
	if g.part.FlatInstanceOrdinal {
		prefix = g.Database + "-" + component // The operator hands these ordinals out, so they are only the likeliest.
	}
	taken := func(name string) bool {
		return slices.Contains(g.part.OfflineInstances, name) || slices.ContainsFunc(g.members, func(m member) bool { return m.name == name })
	}
	for n := range template.Ordinals.ascending() {
		if len(names) >= wanted {
			break
		}
		if name := fmt.Sprintf("%s-%d", prefix, n); !taken(name) {
			names = append(names, name)
		}
	}
	if len(names) < wanted {
		g.fault("too-few-ordinals", "templates", "%s has %s and ordinals for only %d. Lower its replicas, or widen its ordinals in %s.",
			prefix, words.Count(wanted, "replica"), len(names), Ref(g.Subject))
	}
	if len(names) > 0 && len(names[len(names)-1]) > validation.DNS1123LabelMaxLength {
		longest := names[len(names)-1]
		g.fault("name-too-long", "templates", "The pod %s would have a name of %d characters, and a host name may have %d. Shorten the template's name.",
			longest, len(longest), validation.DNS1123LabelMaxLength)
	}
	return names
}
