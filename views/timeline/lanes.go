package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/views"
)

var (
	kindTitles = map[timeline.Kind]string{
		timeline.Change: "Changes", timeline.Scaling: "Replica changes", timeline.LaunchFailure: "Launch failures",
		timeline.Launch: "Launches", timeline.Removal: "Removals",
	}
	kindTones = map[timeline.Kind]views.Tone{
		timeline.Change: views.Info, timeline.Scaling: views.Info, timeline.LaunchFailure: views.Bad, timeline.Launch: views.Plain, timeline.Removal: views.Plain,
	}
)

// lane is a row of marks of one kind and cause.
type lane struct {
	kind  timeline.Kind
	cause removal.Cause
	marks []timeline.Mark
}

func lanesOf(marks []timeline.Mark) (lanes []lane) {
	type sort struct {
		kind  timeline.Kind
		cause removal.Cause
	}
	for s, marks := range lists.GroupBy(marks, func(m timeline.Mark) sort { return sort{m.Kind, m.Cause} }) {
		lanes = append(lanes, lane{s.kind, s.cause, marks})
	}
	slices.SortFunc(lanes, func(a, b lane) int { return cmp.Or(a.kind.Compare(b.kind), cmp.Compare(a.cause, b.cause)) })
	return lanes
}

func (l lane) title() string {
	if l.cause != "" {
		return "Removed: " + string(l.cause)
	}
	return kindTitles[l.kind]
}

func (l lane) tone() views.Tone { return toneOf(l.kind, l.cause) }

func toneOf(kind timeline.Kind, cause removal.Cause) views.Tone {
	if cause == removal.Interruption {
		return views.Warning
	}
	return kindTones[kind]
}

func (l lane) total() (total int) {
	for _, m := range l.marks {
		total += m.Count
	}
	return total
}

// path has a stroke for each mark, as tall as its count. The smallest is still easy to see.
func (l lane) path(c timeline.Chart) string {
	most := slices.MaxFunc(l.marks, func(a, b timeline.Mark) int { return a.Count - b.Count }).Count
	var path strings.Builder
	for _, m := range l.marks {
		tall := height * (0.15 + 0.45*views.Share(m.Count, most))
		fmt.Fprintf(&path, "M%.0f %.0fv%.0f", width*place(c, m.Time.Add(c.Step()/2)), (height-tall)/2, tall)
	}
	return path.String()
}
