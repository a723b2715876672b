package timeline

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// Range is a length of time that ends now.
type Range struct {
	Name, Title string
	Length      time.Duration
}

// Ranges are those on offer, the shortest first.
var Ranges = []Range{
	{"1h", "1 hour", time.Hour}, {"6h", "6 hours", 6 * time.Hour}, {"24h", "24 hours", day}, {"7d", "7 days", 7 * day}, {"30d", "30 days", Retention},
}

// Scope is a cluster, or one of its pools, or one of its workloads.
type Scope struct {
	Pool     string
	Workload snapshot.WorkloadRef
}

// Query selects a part of a cluster's timeline.
type Query struct {
	Scope
	// Range is used if From is zero. With neither, it is the shortest that has every sample, up to 24 hours. A zero To is now.
	Range    Range
	From, To time.Time
	// Kind and Cause narrow the events, and Before is the Next of their page before. The chart ignores them.
	Kind   Kind
	Cause  removal.Cause
	Before time.Time
}

// LocalLayout is how a form has a time, in its reader's zone.
const LocalLayout = "2006-01-02T15:04"

// ParseQuery reads one as an address has it. A time without an offset is in the given zone.
func ParseQuery(values url.Values, zone *time.Location) (Query, error) {
	listed, err := inventory.ParseQuery(values)
	q := Query{Scope: Scope{listed.Pool, listed.Workload}, Kind: Kind(values.Get("kind")), Cause: removal.Cause(values.Get("cause"))}
	q.Range = lists.Find(Ranges, func(r Range) bool { return r.Name == values.Get("range") })
	refuse := func(name, format string, args ...any) {
		err = cmp.Or(err, fault.At(name, fault.New(fault.Invalid, format, args...)))
	}
	read := func(name string) time.Time {
		text := strings.TrimSpace(values.Get(name))
		for _, layout := range []string{time.RFC3339, LocalLayout} {
			if t, err := time.ParseInLocation(layout, text, zone); err == nil {
				return t.UTC()
			}
		}
		if text != "" {
			refuse(name, "%q is not a time. Write one such as 2027-01-31T22:00:00Z.", text)
		}
		return time.Time{}
	}
	q.From, q.To, q.Before = read("from"), read("to"), read("before")
	switch {
	case values.Get("range") != q.Range.Name:
		refuse("range", "%q is not a range. Use %s.", values.Get("range"), words.Or(lists.Map(Ranges, func(r Range) string { return r.Name })))
	case q.Kind != "" && !slices.Contains(Kinds, q.Kind):
		refuse("kind", "%q is not a kind of event. Use %s.", q.Kind, words.Or(lists.Strings(Kinds)))
	case q.Cause != "" && !slices.Contains(removal.Causes, q.Cause):
		refuse("cause", "%q is not a cause of a removal. Use %s.", q.Cause, words.Or(lists.Strings(removal.Causes)))
	case q.Cause != "" && q.Kind != "" && q.Kind != Removal:
		refuse("cause", "Only removals have a cause. Leave out the cause or the kind.")
	case q.Pool != "" && q.Workload.Name != "":
		refuse("pool", "Ask for the timeline of a pool or of a workload, not of both.")
	case !q.To.IsZero() && !q.To.After(q.From):
		refuse("to", "The end is not after the start. Choose a later one.")
	}
	return q, err
}

// steps are the lengths that a chart's point may have.
var steps = []time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour}

const mostPoints = 180

// shortest is what a timeline that has only just begun shows.
const shortest = 15 * time.Minute

// window is the time that a query asks for, widened to whole steps, and the tier to read it from.
type window struct {
	store.Span
	tier tier
	// named is zero for a span that was given by its ends.
	named Range
}

// windowOf takes the time of the cluster's first sample.
func (q Query) windowOf(now, first time.Time) (w window, _ error) {
	from, to := q.From, cmp.Or(q.To, now)
	if to.After(now) {
		to = now
	}
	if from.IsZero() {
		w.named = cmp.Or(q.Range, lists.Find(Ranges, func(r Range) bool { return r.Length >= min(day, now.Sub(first)) }))
		from = to.Add(-w.named.Length)
		if q.Range == (Range{}) && now.Sub(first) < shortest { // An hour would be nearly all gap.
			from, w.named = to.Add(-shortest), Range{}
		}
	}
	if oldest := now.Add(-Retention); from.Before(oldest) {
		from = oldest
	}
	if from.After(to) {
		return w, fault.At("from", fault.New(fault.Invalid, "The timeline has the last 30 days. Choose a span within them."))
	}
	finest := lists.Find(tiers, func(t tier) bool { return now.Sub(from) <= t.kept })
	step := lists.Find(steps, func(s time.Duration) bool { return s%finest.step == 0 && to.Sub(from) <= mostPoints*s })
	for _, t := range tiers {
		if step%t.step == 0 {
			w.tier = t
		}
	}
	end := to.Truncate(step)
	if end.Before(to) || to.Equal(now) {
		end = end.Add(step)
	}
	w.Span = store.Span{From: from.Truncate(step).Unix(), To: end.Unix(), Step: seconds(step)}
	return w, nil
}
