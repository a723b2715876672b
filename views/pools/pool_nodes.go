package pools

import (
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// nodeTable is a page of nodes, arranged so that no sentence stands twice.
type nodeTable struct {
	// groups starts with the nodes that share no reason with another, if there are any.
	groups []nodeGroup
	// events are those that several nodes have.
	events []sharedEvent
}

// nodeGroup is the nodes that stay for one reason. Its rows keep only what is their own.
type nodeGroup struct {
	why   string
	until time.Time
	rows  []pool.Standing
}

type sharedEvent struct {
	message string
	nodes   int
}

func sentences(text string) []string {
	return lists.Map(strings.SplitAfter(text, ". "), strings.TrimSpace)
}

func newNodeTable(nodes []pool.Standing) nodeTable {
	said, reported := map[string]int{}, map[string]int{}
	var messages []string
	for _, s := range nodes {
		for _, sentence := range sentences(s.Why) {
			said[sentence]++
		}
		for _, event := range s.Events {
			reported[event.Message]++
			messages = append(messages, event.Message)
		}
	}
	t := nodeTable{groups: []nodeGroup{{}}}
	for _, message := range lists.Distinct(messages) {
		if reported[message] > 1 {
			t.events = append(t.events, sharedEvent{message, reported[message]})
		}
	}
	for _, s := range nodes {
		shared := strings.Join(lists.Filter(sentences(s.Why), func(sentence string) bool { return said[sentence] > 1 }), " ")
		s.Why = strings.Join(lists.Filter(sentences(s.Why), func(sentence string) bool { return said[sentence] == 1 }), " ")
		s.Events = lists.Filter(s.Events, func(event *snapshot.Event) bool { return reported[event.Message] == 1 })
		t.add(shared, s)
	}
	t.groups = slices.DeleteFunc(t.groups, func(g nodeGroup) bool { return len(g.rows) == 0 })
	for i := range t.groups {
		t.groups[i].shareUntil()
	}
	return t
}

func (t *nodeTable) add(why string, row pool.Standing) {
	i := slices.IndexFunc(t.groups, func(g nodeGroup) bool { return g.why == why })
	if i < 0 {
		i = len(t.groups)
		t.groups = append(t.groups, nodeGroup{why: why})
	}
	t.groups[i].rows = append(t.groups[i].rows, row)
}

// shareUntil moves the time from the rows to the group, if they all show the same minute.
func (g *nodeGroup) shareUntil() {
	until := g.rows[0].Until.Truncate(time.Minute)
	if g.why == "" || slices.ContainsFunc(g.rows, func(s pool.Standing) bool { return !s.Until.Truncate(time.Minute).Equal(until) }) {
		return
	}
	g.until = until
	for i := range g.rows {
		g.rows[i].Until = time.Time{}
	}
}

// rowsExplain reports whether any row has a reason of its own.
func (t nodeTable) rowsExplain() bool {
	return slices.ContainsFunc(t.groups, func(g nodeGroup) bool {
		return slices.ContainsFunc(g.rows, func(s pool.Standing) bool { return s.Why != "" || !s.Until.IsZero() || len(s.Events) > 0 })
	})
}

func (t nodeTable) headings() []string {
	headings := []string{"Node", "Zone and type", "Pods", "CPU requested", "State"}
	if t.rowsExplain() {
		return append(headings, "Why is it still here?")
	}
	return headings
}
