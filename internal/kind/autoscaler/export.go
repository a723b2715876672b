package autoscaler

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Export implements plan.Exporter.
func (Kind) Export(ref plan.ObjectRef, before, after tree.Value) []plan.Export {
	if ref.Kind == snapshot.ManagedKind {
		was, will := before.At("spec", "autoScalerProfile").Members(), after.At("spec", "autoScalerProfile").Members()
		return []plan.Export{
			{Object: ref.String(), Format: plan.AzureCLI, Text: azCommand(ref, was, will)},
			{Object: ref.String(), Format: plan.Terraform, Text: terraformBlock(will)},
		}
	}
	old, oldErr := (&snapshot.Snapshot{}).With(before)
	next, err := (&snapshot.Snapshot{}).With(after)
	if oldErr != nil || err != nil || len(old.Autoscalers) != 1 || len(next.Autoscalers) != 1 ||
		slices.Equal(old.Autoscalers[0].Words, next.Autoscalers[0].Words) {
		return nil
	}
	return []plan.Export{{Object: ref.String(), Format: plan.HelmValues, Text: helmValues(old.Autoscalers[0].Words, next.Autoscalers[0].Words)}}
}

// helmValues names a removed flag in a comment: the chart renders a null as a bare flag.
func helmValues(before, after []string) (text string) {
	set, seen := map[string]string{}, map[string]bool{}
	for _, word := range slices.Concat(before, after) {
		name := tree.FlagName(word)
		if name == "" || seen[name] {
			continue
		}
		seen[name] = true
		key, _ := keyNamed(name)
		flag := tree.Flag{Name: name, Switch: key.Name != "" && key.Type == Boolean}
		if key.Name == "" && !slices.Contains(after, word) || key.Name != "" || name == parallelism {
			old, had := lastValue(flag.Occurrences(before))
			if value, has := lastValue(flag.Occurrences(after)); !has {
				text += fmt.Sprintf("# Remove %q from extraArgs.\n", name)
			} else if !had || value != old {
				set[name] = value
			}
		}
	}
	if len(set) > 0 {
		text += gitops.YAML(tree.Member("extraArgs").Set("{}", tree.Of(set)))
	}
	return text
}

// azCommand has only what changes: az keeps the rest of the profile.
func azCommand(ref plan.ObjectRef, before, after map[string]tree.Value) string {
	// /subscriptions/ID/resourceGroups/GROUP/providers/...
	id := append(strings.Split(ref.Resource, "/"), make([]string, 5)...)
	command := []string{"az", "aks", "update", "--subscription", id[2], "--resource-group", id[4], "--name", ref.Name, "--cluster-autoscaler-profile"}
	for _, key := range Keys {
		if after[key.Name] != before[key.Name] {
			command = append(command, key.Name+"="+after[key.Name].Text())
		}
	}
	for i, word := range command {
		if !plainWord.MatchString(word) {
			command[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(command, " ") + "\n"
}

var plainWord = regexp.MustCompile(`^[\w./=,-]+$`)

// terraformNames are those that are not the key with underscores.
var terraformNames = map[string]string{
	bulkDelete: "empty_bulk_delete_max", "max-node-provision-time": "max_node_provisioning_time",
	unreadyPercent: "max_unready_percentage", unreadyCount: "max_unready_nodes",
	"scale-down-unneeded-time": "scale_down_unneeded", "scale-down-unready-time": "scale_down_unready",
}

func (k Key) terraformName() string {
	name := cmp.Or(terraformNames[k.Name], strings.ReplaceAll(k.Name, "-", "_"))
	if k.aksBoolean {
		return name + "_enabled"
	}
	return name
}

var hclEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

// terraformBlock has every key: the provider gives those left out its own defaults, which are not all Azure's.
func terraformBlock(profile map[string]tree.Value) string {
	width := slices.Max(lists.Map(Keys, func(key Key) int { return len(key.terraformName()) }))
	block := "# In the azurerm_kubernetes_cluster resource\nauto_scaler_profile {\n"
	for _, key := range Keys {
		value := profile[key.Name].Text()
		if value != "true" && value != "false" {
			value = hclEscaper.Replace(strconv.Quote(value))
		}
		block += fmt.Sprintf("  %-*s = %s\n", width, key.terraformName(), value)
	}
	return block + "}\n"
}
