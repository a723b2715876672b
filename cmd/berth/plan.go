package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/manifest"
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
  berth plan -f override.yaml -o kustomize > patch.yaml
  berth plan -f override.yaml --write clusters/prod`,
	}
	p := planFlags(cmd, "a `file` or folder of documents or manifests, or - for standard input; repeat for more", exportFormats...)
	export := cmd.Flags().Bool("export", false, "show the change as what to commit instead")
	noForecast := cmd.Flags().Bool("no-forecast", false, "do not wait for the forecast of nodes, price and time")
	cmd.Flags().StringVar(&p.write, "write", "", "also make the change in the manifests under this `folder`")
	must(cmd.MarkFlagDirname("write"))
	require(cmd, "file")
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("write") && p.write == "" {
			return misuse{errors.New("--write is empty; name the folder that has the cluster's manifests")}
		}
		return p.run(cmd, api.PlanRequest{Export: *export || isExport(p.output.value) || p.write != ""}, !*noForecast)
	})
	return cmd
}

// planOptions are the flags of the commands that print a plan.
type planOptions struct {
	source         sourceOptions
	files, base    func() (manifest.Bundle, error)
	cluster        *string
	output, failOn *choice
	write          string
}

func planFlags(cmd *cobra.Command, fileUsage string, moreFormats ...string) *planOptions {
	p := &planOptions{
		files:   filesFlag(cmd, "file", "f", fileUsage),
		base:    filesFlag(cmd, "base", "", "the same `files` before the change, so that the plan has what it deletes"),
		cluster: clusterFlag(cmd, "the cluster to compare manifests with, and the only one for documents; without a server, the name that they know it by"),
		output:  outputFlag(cmd, append([]string{"json", "markdown"}, moreFormats...)...),
		failOn:  choiceFlag(cmd, "fail-on", "", "the lowest severity that makes the exit status 1", string(plan.Error), string(plan.Warning)),
	}
	cmd.Flags().StringArray("var", nil, "`NAME=VALUE` for the placeholders ${NAME} and {{ NAME }} in the files; repeat for more")
	p.source.addFlags(cmd)
	return p
}

// run adds the files to a request, and prints its plan.
func (o *planOptions) run(cmd *cobra.Command, request api.PlanRequest, forecast bool) error {
	named, _ := cmd.Flags().GetStringArray("file") // There is such a flag.
	if slices.Contains(o.source.snapshots, "-") && slices.Contains(named, "-") {
		return misuse{errors.New("standard input can be the snapshot or the input, and not both; put one in a file")}
	}
	next, err := o.files()
	old, baseErr := o.base()
	err = cmp.Or(err, baseErr)
	if err != nil {
		return err
	} else if len(named) > 0 && next.Empty() && len(next.Skipped)+len(old.Objects()) == 0 {
		return errNoInput
	}
	if o.write != "" && len(next.Objects())+len(old.Objects()) > 0 {
		return misuse{errors.New("--write makes the changes of Berth's documents; a plain manifest is committed as it is")}
	}
	from, err := o.source.open(cmd)
	if err != nil {
		return err
	}
	request.Documents, request.Manifests, request.Base, request.Skipped = next.Documents, next.Objects(), old.AsBase(), next.Skipped
	request.Cluster = *o.cluster
	// Markdown is for a pull request, which others read than whoever asks.
	p, err := from.PlanWith(cmd.Context(), request, api.PlanOptions{AsViewer: o.output.value == "markdown", Forecast: forecast})
	if err != nil {
		return err
	}
	if o.write != "" && o.verdict(p) == nil {
		return o.writeFiles(cmd, p)
	}
	err = printPlan(cmd, p, o.output.value)
	if p.Blocked() {
		return o.verdict(p)
	}
	return cmp.Or(err, o.verdict(p))
}

// verdict is nil if the plan passes --fail-on.
func (o *planOptions) verdict(p plan.Plan) error {
	switch warnings := p.Findings().Of(plan.Warning); {
	case p.Blocked():
		return blocked(p, o.output.value)
	case o.failOn.value == string(plan.Warning) && len(warnings) > 0:
		return fmt.Errorf("the plan has %s (%s)", words.Count(len(warnings), "warning"), words.And(warnings.Codes()))
	default:
		return nil
	}
}
