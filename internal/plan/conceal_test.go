package plan_test

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/visible"
)

func TestConcealedLines(t *testing.T) {
	const args, env = "/spec/template/spec/containers/0/args", "/spec/template/spec/containers/0/env"
	for _, test := range []struct{ object, path, entry, value, want string }{
		{"NodePool/a", "/spec/limits/cpu", "", "64", ": 64"},
		{"NodePool/a", "/spec/template/spec/taints", "a:NoSchedule", "{value: b}", "a:NoSchedule: {value: b}"},
		{"NodePool/a", "", "", "the whole object", ": the whole object"},
		{"EC2NodeClass/a", "/spec/userData", "", "abc", ": (hidden)"},
		{"EC2NodeClass/a", "/spec/extras", "abc", "{a: abc}", "(hidden): (hidden)"},
		{"Deployment/ns/a", args, "scan-interval", "--scan-interval 10s", "scan-interval: --scan-interval 10s"},
		{"Deployment/ns/a", args, "token", "--token abc def", "token: --token (hidden)"},
		{"Deployment/ns/a", args, "abc", "--abc", "(hidden): (hidden)"},
		{"Deployment/ns/a", env, "A", "{value: abc}", "A: (hidden)"},
		{"Deployment/ns/a", env, "abc:A", "{value: abc}", "(hidden): (hidden)"},
		{"Cluster/ns/db", "/spec/componentSpecs/0/instances/1/env/A", "", "abc", ": (hidden)"},
	} {
		got := plan.Change{Object: test.object, Path: test.path, Entry: test.entry, Before: &test.value}.Concealed()
		if got.Entry+": "+*got.Before != test.want || got.After != nil || got.Sensitive != strings.Contains(test.want, visible.Hidden) {
			t.Errorf("%+v: got %s", test, tree.Of(got))
		}
		if again := got.Concealed(); tree.Of(again) != tree.Of(got) {
			t.Errorf("%+v: the second time, got %s", test, tree.Of(again))
		}
	}
}

func TestConcealedExports(t *testing.T) {
	for _, test := range []struct {
		format plan.Format
		text   string
		kept   bool
	}{
		{plan.FullManifest, "{kind: Deployment, metadata: {name: a}, spec: {replicas: 2}}", true},
		{plan.FullManifest, "{kind: Deployment, metadata: {name: a, annotations: {a: b}}}", false},
		{plan.KustomizePatch, fixture.Template("containers: [{name: a, args: [--v=4]}]"), true},
		{plan.KustomizePatch, fixture.Template("containers: [{name: a, args: [--v=4, --token=(hidden)]}]"), false},
		{plan.KustomizePatch, "a: [", false},
		{plan.HelmValues, "# Remove a flag.\nextraArgs: {scan-interval: 5s}", true},
		{plan.HelmValues, "extraArgs: {expander: abc}", false},
		{"a format to come", "a", false},
	} {
		p := plan.Plan{Targets: []plan.Target{{Exports: []plan.Export{{Object: "Deployment/ns/a", Format: test.format, Text: test.text}}}}}
		if got := p.Concealed().Targets[0].Exports[0]; (got.Text == test.text) != test.kept || got.Sensitive == test.kept {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestConcealedPlansHaveNoDigestToTryGuessesAgainst(t *testing.T) {
	edit := plan.Edit{Ref: document.Ref{Kind: "ZoneTemplates"}, Spec: fixture.YAML("replicas: 3")}
	p := plan.Plan{Fingerprint: "f1", Edits: []plan.Edit{edit}, Targets: []plan.Target{{}}}
	p.Targets[0].Impact.ScaleDown = &plan.ScaleDown{Flags: "f2"}
	if got := p.Concealed(); got.Fingerprint != "f1" || got.Targets[0].Impact.ScaleDown.Flags != "" || p.Targets[0].Impact.ScaleDown.Flags != "f2" {
		t.Errorf("got %s of %s", tree.Of(got), tree.Of(p))
	}
	p.Edits[0].Previous = fixture.YAML("templates: [{env: [{name: A, value: b}]}]")
	if got := p.Concealed().Fingerprint; got != visible.Hidden {
		t.Errorf("the fingerprint is %q", got)
	}
}
