package e2e

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/kind/pool"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// The public contract, spelt out apart from the types that produce it.
type (
	contractPlan struct {
		Targets []struct {
			Cluster  string
			Changes  []contractChange
			Findings []struct{ Severity, Code, Message string }
			Impact   struct{ NodesReplaced, PodsStranded []string }
		}
	}
	contractChange struct{ Object, Path, Before, After string }
	contractEntry  struct {
		ID                          int
		Actor, Reason, Time, Status string
	}
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	Check(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	s := serve(t, box.Kubeconfig())
	s.awaitPods(t, "default", 2)
	berth := func(input string, args ...string) result { return s.berth(s.client.Token, input, args...) }
	original := box.Get(t, pool.Ref("default")).At("spec")
	raise := override("default", "clusters: [sandbox], pool: default, limits: {cpu: 64}")
	taint := override("default", "pool: default, taints: [{key: k, effect: NoSchedule}]")

	t.Log("plan")
	target := decode[contractPlan](t, berth(raise, "plan", "-f", "-", "-o", "json").exits(0)).Targets[0]
	if diff := cmp.Diff([]contractChange{{"NodePool/default", "/spec/limits/cpu", "32", "64"}}, target.Changes); diff != "" || target.Cluster != "sandbox" {
		t.Errorf("in %s: %s", target.Cluster, diff)
	}
	impact := decode[contractPlan](t, berth(taint, "plan", "-f", "-", "--cluster", "sandbox", "-o", "json").exits(0)).Targets[0].Impact
	sameSet(t, "replaced", []string{"node-a", "node-b"}, impact.NodesReplaced)
	sameSet(t, "stranded", []string{"default/web-1", "default/web-2"}, impact.PodsStranded)
	wrong := berth(override("o", "pool: default, limits: {memory: 256}"), "plan", "-f", "-", "-o", "json").exits(1, "Write 256Gi")
	if findings := decode[contractPlan](t, wrong).Targets[0].Findings; findings[0].Severity != "error" {
		t.Errorf("got %+v", findings)
	}
	berth(taint, "plan", "-f", "-").exits(0, "Replaces 2 of 2 nodes", "(forces replacement)")
	berth(override("o", "pool: default, labels: {a: '```'}"), "plan", "-f", "-", "-o", "markdown").exits(1, "\n````text\n")
	berth(override("o", "pool: defaults"), "plan", "-f", "-").exits(1, "Did you mean default?")
	berth(override("o", "pool: default, limts: {}"), "plan", "-f", "-").exits(1, "unknown field spec.limts; did you mean limits?")

	t.Log("apply, revert and delete")
	const formula = "=HYPERLINK(\"x\")\x1b[2J"
	berth(raise, "apply", "-f", "-", "--reason", formula).exits(0, "Change 1 applied")
	berth(raise, "apply", "-f", "-", "--reason", "again").exits(0, "No changes.")
	berth(taint, "apply", "-f", "-", "--reason", "x").exits(1, "add --yes")
	berth(taint, "apply", "-f", "-", "--reason", "x", "--yes", "--fingerprint", "old").exits(1, "nothing was applied")
	if made := decode[contractEntry](t, berth(taint, "apply", "-f", "-", "--reason", "x", "--yes", "-o", "json").exits(0)); made.ID != 2 {
		t.Errorf("got %+v", made)
	}
	berth("", "revert", "1", "--reason", "x", "--yes").exits(1, "later revision")
	berth("", "revert", "2", "--reason", "x", "--yes").exits(0, "Change 3 applied")
	berth("", "delete", "PoolOverride/default", "--reason", "done", "--yes").exits(0)
	berth("", "delete", "PoolOverride/default", "--reason", "done", "--yes").exits(1, "no document")
	if restored := box.Get(t, pool.Ref("default")).At("spec"); restored != original {
		t.Errorf("got  %s\nwant %s", restored, original)
	}

	t.Log("history")
	entries := decode[[]contractEntry](t, berth("", "history", "-o", "json").exits(0))
	if want := (contractEntry{4, "ci", "done", entries[0].Time, "applied"}); len(entries) != 4 || entries[0] != want || entries[3].Reason != formula {
		t.Errorf("got %+v", entries)
	}
	rows, err := csv.NewReader(strings.NewReader(berth("", "history", "-o", "csv").exits(0))).ReadAll()
	if err != nil || len(rows) != 5 || rows[4][7] != "'"+formula {
		t.Errorf("got %q, %v", rows, err)
	}
	if text := berth("", "history").exits(0, "HYPERLINK"); strings.Contains(text, "\x1b") {
		t.Error("a reason must not steer the terminal")
	}

	t.Log("wrong usage and refusals")
	for _, args := range []string{
		"", "nonsense", "token", "token nonsense", "plan", "plan -f - -o xml", "apply -f -", "revert one --reason x",
		"delete default --reason x", "token create x --role root", "history extra",
	} {
		berth("", strings.Fields(args)...).exits(2, "--help")
	}
	s.berth("wrong", "", "history").exits(1, "unknown or revoked")
	berth("", "plan", "-f", "missing.yaml").exits(1, "missing.yaml")
	berth("", "verify", "--data-dir", t.TempDir()).exits(1, "no database")
	berth("", "serve", "--data-dir", s.dir, "--listen", "127.0.0.1:0").exits(1, "another Berth is serving")
}
