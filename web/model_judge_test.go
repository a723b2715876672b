package web_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

const (
	zoneKey = "topology.kubernetes.io/zone"
	present = "yes"
)

// facts are the values and list entries of a pool that the model edits. One that is not there is empty.
type facts map[string]string

func factsOf(body tree.Value) facts {
	spec := body.At("spec")
	f := facts{"cpu": spec.At("limits", "cpu").Text(), "weight": spec.At("weight").Text()}
	for _, zone := range spec.At("template", "spec", "requirements").Items()[0].At("values").Items() {
		f["zone "+zone.Text()] = present
	}
	for _, budget := range spec.At("disruption", "budgets").Items() {
		if budget.At("duration") != tree.Absent {
			f["budget "+budget.At("duration").Text()] = present
		}
	}
	return f
}

func (f facts) with(edits facts) facts {
	all := maps.Clone(f)
	maps.Copy(all, edits)
	return all
}

func (f facts) entries(list string) (names []string) {
	for _, fact := range slices.Sorted(maps.Keys(f)) {
		if name, inList := strings.CutPrefix(fact, list+" "); inList && f[fact] != "" {
			names = append(names, name)
		}
	}
	return names
}

// changedIn lists the facts that other has otherwise.
func (f facts) changedIn(other facts) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.with(other))), func(fact string) bool { return f[fact] == other[fact] })
}

func (f facts) patch() string {
	budgets := []string{"{nodes: 10%}"}
	for _, duration := range f.entries("budget") {
		budgets = append(budgets, `{nodes: "1", schedule: "@daily", duration: `+duration+"}")
	}
	return string(fixture.Patch(fixture.YAML(fmt.Sprintf(`spec: {weight: %s, limits: {cpu: %q}}`, f["weight"], f["cpu"])),
		fixture.Requirements(fixture.In(zoneKey, f.entries("zone")...)), fixture.Budgets(budgets...)))
}

func (f facts) typeInto(form url.Values) {
	maps.DeleteFunc(form, func(name string, _ []string) bool { return strings.HasPrefix(name, "budgets.") })
	form["cpu"], form["weight"], form["picks.0.values"] = []string{f["cpu"]}, []string{f["weight"]}, f.entries("zone")
	form.Set("budgets.0.nodes", "10%")
	for i, duration := range f.entries("budget") {
		for name, value := range map[string]string{"nodes": "1", "schedule": "@daily", "duration": duration} {
			form.Set(fmt.Sprintf("budgets.%d.%s", i+1, name), value)
		}
	}
}

// intent is what a person means to do.
type intent struct {
	kind string
	// shown is the pool as their form had it, and wants what they changed in that.
	shown, wants facts
	temporary    bool
	reverts      int64
}

// review is the page that they last read.
type review struct {
	intent
	page *page
	live facts
}

// acknowledged is the intent of someone who has read the page's warnings, and so means to replace what those name.
func (r *review) acknowledged() intent {
	in := r.intent
	if overwrites.MatchString(r.page.text()) {
		in.shown = r.live
	}
	return in
}

var (
	overwrites = regexp.MustCompile(`This change (overwrites that|replaces that with)`)
	replaces   = regexp.MustCompile(`Replaces (\d+) of`)
	findings   = regexp.MustCompile(`(Warning:|On \w+ \d).*?\.( |$)`)
)

func (r *review) findings() []string { return findings.FindAllString(r.page.text(), -1) }

// judge holds each write against what people meant and read, without Berth's own idea of either.
type judge struct {
	site       *clocked
	tally      map[string]int
	reviews    map[int64]*review
	confirming *review
	// landed has the pool before and after each change whose write was made.
	landed map[int64][2]facts
	// lasting are the facts that someone has set for good, and replaced what a temporary value took the place of.
	lasting  map[string]bool
	replaced facts
	// written has the last value that Berth gave each fact.
	written facts
}

func newJudge(site *clocked, tally map[string]int) *judge {
	return &judge{
		site: site, tally: tally, reviews: map[int64]*review{}, landed: map[int64][2]facts{}, lasting: map[string]bool{}, replaced: facts{}, written: facts{},
	}
}

func (j *judge) live() facts { return factsOf(j.site.Get(j.site.t, pool.Ref(modelPool))) }

func (j *judge) lastID() int64 {
	id, err := j.site.changes.Store.LastChange(j.site.t.Context())
	Check(j.site.t, err)
	return id
}

// checkWrite returns the change that the write is for.
func (j *judge) checkWrite(live, desired tree.Value) int64 {
	t, before, after := j.site.t, factsOf(live), factsOf(desired)
	applying, _, err := j.site.Changes.History.Search(t.Context(), history.Filter{Outcome: string(history.Applying)}, 0, 2)
	if err != nil || len(applying) != 1 {
		t.Errorf("a write has %d recorded intents: %v", len(applying), err)
		return 0
	}
	c := applying[0]
	t.Logf("change %d writes %v over %v", c.ID, after, before)
	if c.CausedBy != 0 {
		j.tally["wrote expiry"]++
		j.checkEnding(before, after)
		return c.ID
	}
	r := cmp.Or(j.reviews[c.ID], j.confirming)
	j.reviews[c.ID] = r
	j.tally["wrote "+r.kind]++
	j.checkReviewed(r, live, desired)
	if overwrites.MatchString(r.page.text()) {
		j.tally["warned"]++
	} else {
		j.checkNothingLost(r.intent, before, after)
	}
	for fact, want := range r.wants {
		if after[fact] != want && r.shown[fact] != want {
			t.Errorf("%s was typed as %q, and is written as %q", fact, want, after[fact])
		}
	}
	return c.ID
}

// checkReviewed wants each written line on the page, and no more nodes replaced than that said.
func (j *judge) checkReviewed(r *review, live, desired tree.Value) {
	t, text := j.site.t, r.page.text()
	for _, line := range plan.Changes(pool.Ref(modelPool), live, desired) {
		if !strings.Contains(text, line.Field()) || !strings.Contains(text, *cmp.Or(line.After, line.Before)) {
			t.Errorf("%s is written, and was not on the page: %s", tree.Of(line), text)
		}
	}
	var reviewed, replaced int
	if match := replaces.FindStringSubmatch(r.page.doc.Find("#summary").Text()); match != nil {
		reviewed, _ = strconv.Atoi(match[1])
	}
	for _, node := range j.site.cluster.Snapshot().NodesOf(modelPool) {
		if zone := "zone " + node.Zone(); factsOf(live)[zone] != "" && factsOf(desired)[zone] == "" {
			replaced++
		}
	}
	if replaced > reviewed {
		t.Errorf("%d nodes are replaced, and the page said %d", replaced, reviewed)
	}
}

// checkNothingLost is for a write that came without a warning.
func (j *judge) checkNothingLost(in intent, before, after facts) {
	if in.kind == "end" {
		j.checkEnding(before, after)
		return
	}
	for _, fact := range before.changedIn(after) {
		_, typed := in.wants[fact]
		made := j.landed[in.reverts]
		switch {
		case typed && before[fact] == in.shown[fact]:
		case in.kind == "revert" && made[0][fact] != made[1][fact] && before[fact] == made[1][fact]:
		default:
			j.site.t.Errorf("%s goes from %q to %q unannounced, for %+v", fact, before[fact], after[fact], in)
		}
	}
}

func (j *judge) checkEnding(before, after facts) {
	for _, fact := range before.changedIn(after) {
		replaced, known := j.replaced[fact]
		if j.lasting[fact] || known && after[fact] != replaced {
			j.site.t.Errorf("an ending takes %s from %q to %q; it was lasting: %t, or had replaced %q", fact, before[fact], after[fact], j.lasting[fact], replaced)
		}
	}
}

func (j *judge) noteOutside(before, after facts) {
	for _, fact := range before.changedIn(after) {
		// Edits that add up to Berth's own value cannot be told from none.
		value, written := j.written[fact]
		j.lasting[fact] = !written || value != after[fact]
		delete(j.replaced, fact)
	}
}

func (j *judge) noteLanded(id int64, live, desired tree.Value) {
	before, after, r := factsOf(live), factsOf(desired), cmp.Or(j.reviews[id], &review{})
	j.landed[id] = [2]facts{before, after}
	if r.kind == "reapply" { // That gives up the outside edits, also those under a temporary value.
		clear(j.replaced)
	}
	for _, fact := range before.changedIn(after) {
		_, typed := r.wants[fact]
		if typed && r.temporary && j.lasting[fact] {
			j.replaced[fact] = before[fact]
		} else if !typed || !r.temporary {
			delete(j.replaced, fact)
		}
		j.lasting[fact], j.written[fact] = typed && !r.temporary, after[fact]
	}
}

// noteEndings takes all for lasting while nothing is temporary.
func (j *judge) noteEndings() {
	temporaries, err := j.site.Changes.As(j.site.t.Context(), root).Temporaries()
	Check(j.site.t, err)
	if len(temporaries) == 0 {
		clear(j.replaced)
		for fact := range j.lasting {
			j.lasting[fact] = true
		}
	}
}

// checkHistory wants each change to say what became of its write, and the last of them to have left the pool as it is.
func (j *judge) checkHistory() {
	t := j.site.t
	changes, _, err := j.site.Changes.History.Search(t.Context(), history.Filter{}, 0, 20)
	Check(t, err)
	for _, c := range changes {
		_, landed := j.landed[c.ID]
		switch {
		case c.Status == history.Applying && j.site.now().Sub(c.Targets[0].Started) > 10*time.Second:
			t.Errorf("change %d is still undecided", c.ID)
		case c.Status == history.Applying:
			return
		case c.Status == history.External && c.Actor == "unknown" && slices.ContainsFunc(c.Targets[0].Changes, func(l plan.Change) bool { return l.After != nil }):
			t.Errorf("change %d is by no one: %s", c.ID, tree.Of(c.Targets[0].Changes))
		case strings.Contains(c.Errors(), "cannot tell whether it was written"): // Someone has written over all of it since.
		case c.Status != history.External && landed != (len(c.Targets) > 0 && len(c.Targets[0].Written) > 0):
			t.Errorf("change %d is %s, and its write was made: %t", c.ID, c.Status, landed)
		}
	}
	j.noteEndings()
	version, err := j.site.Changes.History.ObjectAt(t.Context(), clusterName, pool.Ref(modelPool).String(), j.site.now())
	Check(t, err)
	if live := plan.Content(j.site.Get(t, pool.Ref(modelPool))); len(tree.Diff(version.Content, live)) > 0 {
		t.Errorf("history has %s\nthe cluster %s", version.Content, live)
	}
}
