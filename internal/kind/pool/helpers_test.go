package pool_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

type (
	node = fixture.Node
	pod  = fixture.Pod
)

const addLabel = `spec: {template: {metadata: {labels: {team: data}}}}`

// withNodes is a pool "default" with nodes n0, n1 and so on, alternately in the zones a and b.
func withNodes(count int, patches ...string) *fixture.Cluster {
	var c fixture.Cluster
	c.Pool("default", patches...)
	for i := range count {
		c.Node(node{Name: fmt.Sprint("n", i), Zone: []string{"a", "b"}[i%2]})
	}
	return &c
}

func assess(c *fixture.Cluster, patches ...string) (plan.Impact, plan.Findings) {
	before := c.Snapshot()
	return pool.Kind{}.Assess(before, fixture.Edit(before, snapshot.PoolKind, "default", patches...), fixture.Now)
}

// want is what an override with these members, for the pool "default", asks.
func want(c *fixture.Cluster, members string, now time.Time) plan.Desired {
	return pool.Kind{}.Want(fixture.YAML("{pool: default, "+members+"}"), c.Snapshot(), now)
}

// finding fails unless there is one of that severity and code whose text has every part.
func finding(t *testing.T, findings plan.Findings, severity plan.Severity, code string, parts ...string) {
	t.Helper()
	var text string
	for _, f := range findings.Of(severity) {
		if f.Code == code {
			text += f.Message + "\n" + strings.Join(f.Details, "\n")
		}
	}
	if text == "" {
		t.Fatalf("no %s %q among %+v", severity, code, findings)
	}
	contains(t, text, parts...)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %q", part, text)
		}
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func standing(c *fixture.Cluster, name string, now time.Time) pool.Standing {
	cluster := c.Snapshot()
	for _, s := range pool.Standings(cluster, cluster.Pool("default"), now) {
		if s.Node.Name == name {
			return s
		}
	}
	return pool.Standing{}
}

func event(node, reason, message string) string {
	return fmt.Sprintf(`{kind: Event, metadata: {name: e}, involvedObject: {kind: Node, name: %s}, reason: %s, message: %q,
		lastTimestamp: %q}`, node, reason, message, fixture.Now.Format(time.RFC3339))
}
