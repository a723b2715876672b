package autoscaler

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Version is the cluster-autoscaler's, 1.Minor.Patch. Minor is 0 if it is not known, and Patch -1.
type Version struct{ Minor, Patch int }

var versionPattern = regexp.MustCompile(`^v?1\.(\d{1,3})(?:\.(\d{1,3}))?(?:$|[-+_])`)

func parseVersion(text string) Version {
	v := Version{Patch: -1}
	if parts := versionPattern.FindStringSubmatch(text); parts != nil {
		v.Minor, _ = strconv.Atoi(parts[1]) // The pattern matched digits.
		if patch, err := strconv.Atoi(parts[2]); err == nil {
			v.Patch = patch
		}
	}
	return v
}

func imageVersion(image string) Version {
	_, tag := snapshot.SplitImage(image)
	return parseVersion(tag)
}

// Known reports whether at least the minor version is.
func (v Version) Known() bool { return v.Minor != 0 }

// AtLeast is false for a version that is not known.
func (v Version) AtLeast(minor int) bool { return v.Minor >= minor }

func (v Version) String() string {
	switch {
	case !v.Known():
		return "unknown"
	case v.Patch < 0:
		return fmt.Sprintf("1.%d", v.Minor)
	default:
		return fmt.Sprintf("1.%d.%d", v.Minor, v.Patch)
	}
}

// behaviour is what differs between versions in the choice of candidates.
type behaviour struct {
	// inclusive makes a node exactly at the threshold a candidate.
	inclusive bool
	// systemPodsLapse lets old kube-system pods be evicted.
	systemPodsLapse bool
	// memoryIsLocal makes an emptyDir in memory count as local storage.
	memoryIsLocal bool
	// waitsForCompletion honours safe-to-evict=on-completion.
	waitsForCompletion bool
}

// inclusiveFrom has the patch release that brought `inclusive` to each minor version before 1.35.
var inclusiveFrom = map[int]int{32: 6, 33: 4, 34: 3}

// behaviours lists every way in which the version may behave: one, if it is fully known.
func (v Version) behaviours() []behaviour {
	if !v.Known() {
		return []behaviour{{inclusive: true, systemPodsLapse: true, waitsForCompletion: true}, {}}
	}
	b := behaviour{inclusive: v.AtLeast(35), systemPodsLapse: v.AtLeast(33), memoryIsLocal: !v.AtLeast(27), waitsForCompletion: v.AtLeast(36)}
	from, changed := inclusiveFrom[v.Minor]
	if !changed {
		return []behaviour{b}
	}
	later := b
	later.inclusive = true
	switch {
	case v.Patch < 0:
		return []behaviour{later, b}
	case v.Patch >= from:
		return []behaviour{later}
	default:
		return []behaviour{b}
	}
}
