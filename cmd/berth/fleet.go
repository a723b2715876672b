package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/planner"
)

func changeNumber(arg string) (int64, error) {
	id, err := strconv.ParseInt(arg, 10, 32)
	if err != nil || id < 1 {
		return 0, misuse{fmt.Errorf("%q is not a change's number; `berth history` lists them", arg)}
	}
	return id, nil
}

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "resume ID --reason TEXT", Short: "Resume a paused or halted change, with a fresh plan", Args: cobra.ExactArgs(1)}
	cmd.Example = `  berth resume 42 --reason "prod-us is back" --yes`
	return applying(cmd, func(args []string) (api.PlanRequest, error) {
		id, err := changeNumber(args[0])
		return api.PlanRequest{Resume: id}, err
	})
}

func catchUpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "catch-up CLUSTER --reason TEXT", Short: "Apply the documents that a cluster is missing", Args: cobra.ExactArgs(1)}
	cmd.Example, cmd.ValidArgsFunction = `  berth catch-up prod-us --reason "A new cluster" --yes`, completeClusters
	return applying(cmd, func(args []string) (api.PlanRequest, error) {
		return api.PlanRequest{CatchUp: true, Cluster: args[0]}, nil
	})
}

func mendCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mend KIND/NAME --cluster NAME --reason TEXT", Short: "Apply again what was undone outside Berth", Args: cobra.ExactArgs(1)}
	accept, cluster := cmd.Flags().Bool("accept", false, "accept the outside edits instead"), clusterFlag(cmd, "where it has drifted")
	cmd.Example, cmd.ValidArgsFunction = `  berth mend PoolOverride/stable --cluster prod-eu --reason "Undone by mistake" --yes`, completeDocuments
	require(cmd, "cluster")
	return applying(cmd, func(args []string) (api.PlanRequest, error) {
		ref, err := documentRef(args[0])
		return api.PlanRequest{Drift: &planner.ResolveDrift{Document: ref, Accept: *accept}, Cluster: *cluster}, err
	})
}

// steerCommand is one that does something to a change, and is named as the API names that.
func steerCommand(verb, short string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1), Example: "  berth " + verb + ` 42 --reason "As agreed"`}
	reason := cmd.Flags().String("reason", "", "why; kept in history")
	return onServer(cmd, func(cmd *cobra.Command, args []string, client api.Client) error {
		id, err := changeNumber(args[0])
		if err != nil {
			return err
		}
		c, err := client.Steer(cmd.Context(), id, verb, *reason)
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), headlineOf(c, client.URL))
		if verb == "approve" {
			return unfinished(c)
		}
		return nil
	})
}

func clustersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "clusters", Short: "List the clusters, with their health and pending differences", Args: cobra.NoArgs}
	cmd.Example = "  berth clusters -o json"
	output := outputFlag(cmd, "json")
	return onServer(cmd, func(cmd *cobra.Command, _ []string, client api.Client) error {
		clusters, err := client.Clusters(cmd.Context())
		if err != nil {
			return err
		}
		if output.value == "json" {
			return printJSON(cmd.OutOrStdout(), clusters)
		}
		rows := [][]string{{"name", "state", "nodes", "pending pods", "differences", "labels", "problem"}}
		for _, c := range clusters {
			rows = append(rows, []string{
				c.Name, string(c.State), strconv.Itoa(c.Nodes), strconv.Itoa(c.Pending), strconv.Itoa(len(c.Differences)),
				labels.Set(c.Settings.LabelSet()).String(), c.Problem,
			})
		}
		return printTable(cmd.OutOrStdout(), rows, len(rows[0]))
	})
}
