package autoscaler_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestHelmValuesHaveTheChangedFlags(t *testing.T) {
	with := func(line string) tree.Value {
		return fixture.YAML(fixture.Autoscaler("cluster-autoscaler:v1.32.0", strings.Fields("./cluster-autoscaler --v 4 --nodes=1:2:a --nodes=1:2:b "+line), nil))
	}
	exports := autoscaler.Kind{}.Export(plan.ObjectRef{Kind: snapshot.DeploymentKind},
		with("--scan-interval 10s --expander=random --skip-nodes-with-system-pods --max-empty-bulk-delete=5"),
		with("--scan-interval 30s --expander=random --skip-nodes-with-system-pods=false --scale-down-utilization-threshold=0.70 --max-scale-down-parallelism=7"))
	want := `# Remove "max-empty-bulk-delete" from extraArgs.
extraArgs:
  max-scale-down-parallelism: "7"
  scale-down-utilization-threshold: "0.70"
  scan-interval: 30s
  skip-nodes-with-system-pods: "false"
`
	if len(exports) != 1 || exports[0].Format != plan.HelmValues || exports[0].Text != want {
		t.Errorf("got %+v", exports)
	}
}

func TestAKSExportsAreQuotedForWhatReadsThem(t *testing.T) {
	ref := plan.ObjectRef{Kind: snapshot.ManagedKind, Name: "prod", Resource: "/subscriptions/s/resourceGroups/it's (eu) $HOME/providers/x/managedClusters/prod"}
	before := tree.Member("spec", "autoScalerProfile").Set("{}", autoscaler.AKSDefaults())
	after := fixture.Patch(before, `spec: {autoScalerProfile: {expander: "${a}\"", scale-down-unneeded-time: 5m, ignore-daemonsets-utilization: true}}`)
	exports := autoscaler.Kind{}.Export(ref, before, after)

	words, err := exec.Command("sh", "-c", `az() { printf '%s|' "$@"; }; `+exports[0].Text).Output()
	if want := `aks|update|--subscription|s|--resource-group|it's (eu) $HOME|--name|prod|--cluster-autoscaler-profile|` +
		`ignore-daemonsets-utilization=true|scale-down-unneeded-time=5m|expander=${a}"|`; err != nil || string(words) != want {
		t.Errorf("a shell reads %q, %v", words, err)
	}
	block := regexp.MustCompile(` +`).ReplaceAllString(exports[1].Text, " ")
	for _, line := range []string{
		`expander = "$${a}\""`, `scale_down_unneeded = "5m"`, `ignore_daemonsets_utilization_enabled = true`,
		`skip_nodes_with_local_storage = false`, `max_unready_nodes = "3"`,
	} {
		if !strings.Contains(block, " "+line+"\n") || strings.Count(block, " = ") != len(autoscaler.Keys) {
			t.Errorf("no %s among all the keys in\n%s", line, block)
		}
	}
}
