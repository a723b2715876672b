package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

var errNoInput = errors.New("the input holds no document or manifest; check the path, and what was piped in")

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "plan -f FILE", Short: "Show what applying documents or plain manifests would do", Args: cobra.NoArgs,
		Example: `  berth plan -f override.yaml
  berth plan -f pool.yaml --context prod
  berth plan -f pool.yaml --snapshot prod.json.gz
  kustomize build clusters/prod | berth plan -f - --cluster prod-eu --fail-on warning
  berth plan -f pools/ --base ../main/pools/ --cluster prod-eu -o markdown
  berth plan -f override.yaml -o kustomize > patch.yaml`,
	}
	files := filesFlag(cmd, "file", "f", "a `file` or folder of documents or manifests, or - for standard input; repeat for more")
	base := filesFlag(cmd, "base", "", "the same `files` before the change, so that the plan has what it deletes")
	cluster := clusterFlag(cmd, "the cluster to compare manifests with, and the only one for documents; without a server, the name that they know it by")
	export := cmd.Flags().Bool("export", false, "show the change as what to commit instead")
	output := outputFlag(cmd, append([]string{"json", "markdown"}, exportFormats...)...)
	failOn := choiceFlag(cmd, "fail-on", "", "the least finding that makes the exit status 1", string(plan.Error), string(plan.Warning))
	noForecast := cmd.Flags().Bool("no-forecast", false, "do not wait for the nodes, price and time that the change comes to")
	require(cmd, "file")
	var source sourceOptions
	source.addFlags(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		named, _ := cmd.Flags().GetStringArray("file") // There is such a flag.
		if slices.Contains(source.snapshots, "-") && slices.Contains(named, "-") {
			return misuse{errors.New("standard input can be the snapshot or the input, and not both; put one in a file")}
		}
		next, err := files()
		old, baseErr := base()
		err = cmp.Or(err, baseErr)
		if err != nil {
			return err
		} else if next.Empty() && len(next.Skipped)+len(old.Manifests) == 0 {
			return errNoInput
		}
		from, err := source.open(cmd)
		if err != nil {
			return err
		}
		// Markdown is for a pull request, which others read than whoever asks.
		options := api.PlanOptions{AsViewer: output.value == "markdown", Forecast: !*noForecast}
		p, err := from.PlanWith(cmd.Context(), api.PlanRequest{
			Documents: next.Documents, Manifests: next.Manifests, Base: old.AsBase(), Skipped: next.Skipped,
			Cluster: *cluster, Export: *export || isExport(output.value),
		}, options)
		if err != nil {
			return err
		}
		switch err, warnings := printPlan(cmd, p, output.value), p.Findings().Of(plan.Warning); {
		case p.Blocked():
			return blocked(p, output.value)
		case err == nil && failOn.value == string(plan.Warning) && len(warnings) > 0:
			return fmt.Errorf("the plan has %s (%s)", words.Count(len(warnings), "warning"), words.And(warnings.Codes()))
		default:
			return err
		}
	})
	return cmd
}
