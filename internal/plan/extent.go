package plan

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// measure is one way in which a plan can do more than another. It has no names of nodes or pods, which change places all the time.
type measure struct {
	name string
	size int
	// widens is set if it counts all that the measure before it does, and so has nothing to add if that has grown.
	widens bool
	// warning is the last of the warnings that the measure counts, if it counts warnings.
	warning string
}

// measures sums those of one name.
func (t Target) measures() (all []measure) {
	index := map[string]int{}
	count := func(m measure) {
		at, known := index[m.name]
		if !known {
			index[m.name] = len(all)
			all = append(all, m)
			return
		}
		m.size += all[at].size
		all[at] = m
	}
	for _, p := range t.Impact.parts() {
		for _, m := range p.measures() {
			count(m)
		}
	}
	for _, f := range t.Findings.Of(Warning) {
		count(measure{name: f.Code + " " + f.Setting, size: max(1, len(f.Details)), warning: f.Message})
	}
	return all
}

// Extent is how much a plan does, in a form short enough to travel in its fingerprint: a size under a digest of each measure's name.
type Extent map[string]int

const tagLength = 6

func tag(cluster, name string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(cluster+"\n"+name)))[:tagLength]
}

// ExtentOf measures some targets.
func ExtentOf(targets ...Target) Extent {
	extent := Extent{}
	for _, t := range targets {
		for _, m := range t.measures() {
			extent[tag(t.Cluster, m.name)] = m.size
		}
	}
	return extent
}

// Beyond says, in sentences, what the target does that is more than an extent allows.
func (t Target) Beyond(extent Extent) (news []string) {
	var grown bool
	for _, m := range t.measures() {
		was := extent[tag(t.Cluster, m.name)]
		repeats := m.widens && grown
		grown = m.size > was
		switch {
		case !grown || repeats:
		case m.warning == "":
			news = append(news, fmt.Sprintf("The number of %s has grown from %d to %d.", m.name, was, m.size))
		case was == 0:
			news = append(news, "There is a new warning: "+m.warning)
		default:
			news = append(news, "A warning now covers more: "+m.warning)
		}
	}
	return news
}

// Fingerprint joins a digest of what a plan writes to the extent of its targets.
func Fingerprint(digest string, targets []Target) string {
	parts := []string{digest}
	for _, t := range targets {
		for _, m := range t.measures() {
			if m.size > 0 {
				parts = append(parts, tag(t.Cluster, m.name)+strconv.Itoa(m.size))
			}
		}
	}
	return strings.Join(parts, "-")
}

// ParseFingerprint takes one apart. What it cannot read allows nothing.
func ParseFingerprint(fingerprint string) (digest string, extent Extent) {
	parts := strings.Split(fingerprint, "-")
	extent = Extent{}
	for _, part := range parts[1:] {
		if len(part) > tagLength {
			extent[part[:tagLength]], _ = strconv.Atoi(part[tagLength:])
		}
	}
	return parts[0], extent
}
