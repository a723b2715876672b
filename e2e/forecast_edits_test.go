package e2e

import (
	"slices"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// poolEdits each return a pool as edited, having first made it one that the edit applies to.
var poolEdits = []struct {
	name string
	// consolidates is set if the edit only widens the pool, and so does nothing unless it consolidates already.
	consolidates bool
	make         func(s forecastCase, random dice, before *poolSpec) poolSpec
}{
	{"consolidate", false, startConsolidating},
	{"underutilized", true, func(_ forecastCase, _ dice, before *poolSpec) poolSpec {
		after := *before
		before.policy = karpv1.ConsolidationPolicyWhenEmpty
		return after
	}},
	{"wider families", true, func(s forecastCase, random dice, before *poolSpec) poolSpec {
		before.families, before.capacityTypes = s.oldFamily(random), []string{onDemand}
		after := *before
		after.families = nil
		return after
	}},
	{"label", false, func(_ forecastCase, _ dice, before *poolSpec) poolSpec {
		after := *before
		after.labelled = true
		return after
	}},
	{"spot allowed", true, func(_ forecastCase, _ dice, before *poolSpec) poolSpec { return withCapacity(before, spot, onDemand) }},
	{"larger sizes", true, func(_ forecastCase, random dice, before *poolSpec) poolSpec {
		after := *before
		// It either allows them or requires them.
		after.sizes = sizeNames[random.IntN(2)*(largestSize(*before)+1):]
		return after
	}},
	{"raised limit", false, raiseLimit},
	{"arm64 required", false, func(_ forecastCase, _ dice, before *poolSpec) poolSpec { return withArchitectures(before, "arm64") }},
	{"other families", false, func(s forecastCase, random dice, before *poolSpec) poolSpec {
		before.families = s.oldFamily(random)
		after := *before
		after.families = []string{"c6i"}
		if s.onAWS() {
			after.families = strings.Fields(random.pick("m6a c6a", "m7i c7i r7i", "c6i m6i r6i"))
		}
		return after
	}},
	{"consolidate", false, startConsolidating},
	{"spot required", false, func(_ forecastCase, _ dice, before *poolSpec) poolSpec { return withCapacity(before, spot) }},
	{"arm64 allowed", true, func(_ forecastCase, _ dice, before *poolSpec) poolSpec {
		return withArchitectures(before, "amd64", "arm64")
	}},
	{"smaller sizes", false, func(_ forecastCase, _ dice, before *poolSpec) poolSpec {
		after := *before
		largest := largestSize(*before)
		before.sizes, after.sizes = sizeNames[largest:largest+2], sizeNames[:largest+1]
		return after
	}},
}

func startConsolidating(_ forecastCase, random dice, before *poolSpec) poolSpec {
	before.consolidateAfter = never
	after := *before
	after.consolidateAfter = briefly(random)
	return after
}

// raiseLimit starts from a limit that leaves about a third of the pods Pending.
func raiseLimit(s forecastCase, _ dice, before *poolSpec) poolSpec {
	milliCPU := 0
	for i, a := range s.apps {
		if !slices.Contains(a.members, tolerating("second")) {
			milliCPU += a.replicas * a.milliCPU
		}
		s.apps[i].peak = a.replicas
	}
	for i := range s.pools {
		s.pools[i].tainted = true // It would take them otherwise.
	}
	after := *before
	before.cpuLimit, after.cpuLimit = milliCPU*8/10_000, 1000
	return after
}

func withCapacity(before *poolSpec, capacityTypes ...string) poolSpec {
	before.capacityTypes = []string{onDemand}
	after := *before
	after.capacityTypes = capacityTypes
	return after
}

func withArchitectures(before *poolSpec, architectures ...string) poolSpec {
	after := *before
	after.architectures = architectures
	if after.families != nil {
		after.families = slices.Concat(after.families, []string{"c7g", "m7g"})
	}
	return after
}

func (s forecastCase) oldFamily(random dice) []string {
	if s.onAWS() {
		return strings.Fields(random.pick("m5", "r5", "m4 m5"))
	}
	return []string{random.pick("m6i", "r6i")}
}

func largestSize(p poolSpec) int { return slices.Index(sizeNames, p.sizes[len(p.sizes)-1]) }
