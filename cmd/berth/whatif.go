package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/planner/whatif"
)

func whatIfCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "what-if", Short: "Say whether the pods fit if workloads are scaled, or nodes are lost, drained or replaced", Args: cobra.NoArgs,
		Example: `  berth what-if --scale shop/Deployment/web=3x --context prod
  berth what-if --scale '*=max' --lose-zone eu-west-1a
  berth what-if --drain group=general -f pool.yaml
  berth what-if --replace-all --fail-on warning -o markdown`,
	}
	var s whatif.Scenario
	flags := cmd.Flags()
	flags.StringArrayVar(&s.Scale, whatif.ScaleParam, nil,
		"`NAMESPACE/KIND/NAME=N`, where N is a number, a factor such as 3x, or max for its HorizontalPodAutoscaler's; * matches any; repeat for more")
	flags.StringArrayVar(&s.LoseZones, whatif.LoseZoneParam, nil, "a `zone` that is lost; repeat for more")
	flags.BoolVar(&s.LoseSpot, whatif.LoseSpotParam, false, "lose all spot capacity")
	flags.StringArrayVar(&s.Drain, whatif.DrainParam, nil, "the nodes to drain: a label `selector`, or pool=NAME, group=NAME or node=NAME; repeat for more")
	flags.BoolVar(&s.ReplaceAll, whatif.ReplaceAllParam, false, "replace every node, as an upgrade does")
	p := planFlags(cmd, "a `file` or folder with an edit to include, or - for standard input; repeat for more")
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		if !s.Given() {
			return misuse{errors.New("choose a scenario: --scale, --lose-zone, --lose-spot, --drain or --replace-all")}
		}
		if err := s.CheckSize(); err != nil {
			return err
		}
		return p.run(cmd, api.PlanRequest{WhatIf: s}, true)
	})
	return cmd
}
