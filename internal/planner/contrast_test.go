package planner

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestDriftNamesThePartsThatDiffer(t *testing.T) {
	instances := tree.Member("spec", "componentSpecs").Entries("name", "mysql").Inside("instances")
	long := "{name: b, labels: {note: " + strings.Repeat("x", legible) + "}}"
	role := func(value string) string { return "{name: c, env: [{name: ROLE, value: " + value + "}]}" }
	for name, test := range map[string]struct{ set, now, want string }{
		"a hidden value":      {long + ", " + role("secret1"), long + ", " + role("secret2"), "instances[c].env[ROLE] was changed"},
		"in a short list":     {role("secret1"), role("secret2"), "instances[c].env[ROLE] was changed"},
		"a variable is added": {long + ", {name: c}", long + ", " + role("secret2"), "instances[c].env[ROLE] was added"},
		"a member is removed": {long + ", {name: c, replicas: 1}", long + ", {name: c}", "instances[c].replicas was removed"},
		"an annotation":       {"{name: c, annotations: {a: secret1}}", "{name: c, annotations: {a: secret2}}", "instances[c].annotations.a was changed"},
		"env as a map":        {"{name: c}", "{name: c, env: {ROLE: secret1}}", ""},
		"an entry's key":      {long + ", {name: c}", long + ", {name: c, extra: [{key: secret1}]}", "instances[c].extra[(hidden)] was added"},
		"short values":        {"{name: c, replicas: 1}", "{name: c, replicas: 2}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			record := plan.Record{Field: instances, Owner: document.Ref{Kind: "ZoneTemplates", Name: "db"}}
			record.Written = fixture.YAML("[" + test.set + "]")
			live := fixture.YAML("spec: {componentSpecs: [{name: mysql, instances: [" + test.now + "]}]}")
			found := DriftsOf("test", plan.Ledger{Fields: []plan.Record{record}}, live, 0)
			if len(found) != 1 || found[0].Parts != test.want {
				t.Fatalf("got %+v, want %q", found, test.want)
			}
			warning := (&merger{body: live}).outsideEdit(record)
			if !strings.Contains(warning, test.want) || strings.Contains(warning+string(tree.Of(found)), "secret") {
				t.Errorf("got %q and %+v", warning, found)
			}
		})
	}
}

func TestDriftGivesTheValuesWhereTheOnlyPartIsTheField(t *testing.T) {
	zones := tree.Member("spec", "template", "spec", "requirements").Entries("key", fixture.Zone)
	record := plan.Record{Field: zones, Owner: document.Ref{Kind: "PoolOverride", Name: "stable"}}
	record.Written = fixture.YAML("[" + fixture.In(fixture.Zone, "eu-west-1a", "eu-west-1b", "eu-west-1c") + "]")
	live := fixture.YAML(fixture.Requirements(fixture.In(fixture.Zone, "eu-west-1a", "eu-west-1b")))
	found := DriftsOf("test", plan.Ledger{Fields: []plan.Record{record}}, live, 0)
	if len(found) != 1 || found[0].Parts != "" || !strings.Contains(found[0].Now, "eu-west-1b") {
		t.Errorf("got %+v", found)
	}
}
