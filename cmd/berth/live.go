package main

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/pending"
)

// filter is a flag that becomes a parameter of a list's address.
type filter struct{ flag, shorthand, usage string }

// listCommand completes a command that prints a list of one cluster's, with all its pages.
func listCommand[T any](cmd *cobra.Command, filters []filter, list func(answerer, url.Values) (T, error), asText func(T, url.Values) error) *cobra.Command {
	var source sourceOptions
	source.addFlags(cmd)
	output, values := outputFlag(cmd, "json"), map[string]*string{"cluster": clusterFlag(cmd, "which of the server's clusters (default: the first)")}
	for _, f := range filters {
		values[f.flag] = cmd.Flags().StringP(f.flag, f.shorthand, "", f.usage)
	}
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		if *values["cluster"] != "" && source.context+source.kubeconfig+strings.Join(source.snapshots, "") != "" {
			return misuse{errors.New("--cluster chooses among a server's clusters; leave it out, and choose with --context or --snapshot")}
		}
		from, err := source.open(cmd)
		if err != nil {
			return err
		}
		if l, alone := from.(local); alone {
			printNotes(cmd, l.gaps)
		}
		query := url.Values{"page": {"1"}}
		for name, value := range values {
			query.Set(name, *value)
		}
		switch all, err := list(from, query); {
		case err != nil:
			return err
		case output.value == "json":
			return printJSON(cmd.OutOrStdout(), all)
		default:
			return asText(all, query)
		}
	})
	return cmd
}

func nodesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "nodes", Short: "List the nodes, with their pools, how full they are and what they cost", Args: cobra.NoArgs}
	cmd.Long = cmd.Short + ".\n\nA cost is the list price of compute in US dollars. A server takes off the cluster's on-demand discount."
	cmd.Example = "  berth nodes --context prod --pool default --sort=-cpu\n  berth nodes --snapshot prod.json.gz --state drifted -o json"
	return listCommand(cmd, []filter{
		{"pool", "", "only this pool's nodes, or with - those of none"}, {"zone", "", "only the nodes in this zone"},
		{"state", "", "only the nodes in this state, such as drifted"}, {"sort", "", "the column to sort by, after a minus for descending order"},
	}, func(from answerer, query url.Values) (inventory.List[inventory.Node], error) {
		all, err := from.Nodes(cmd.Context(), query)
		for page := 2; err == nil && page <= all.Pages; page++ {
			var next inventory.List[inventory.Node]
			query.Set("page", strconv.Itoa(page))
			next, err = from.Nodes(cmd.Context(), query)
			all.Items = append(all.Items, next.Items...)
		}
		// Nodes that come meanwhile push others on to the next page.
		all.Items, all.Pages = append([]inventory.Node{}, lists.DistinctBy(all.Items, func(n inventory.Node) string { return n.Name })...), 1
		return all, err
	}, func(all inventory.List[inventory.Node], _ url.Values) error {
		return printNodes(cmd.OutOrStdout(), all.Items)
	})
}

func pendingCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "pending", Short: "Say why pods are Pending, and what would fix it", Args: cobra.NoArgs}
	cmd.Example = "  berth pending --context prod -n shop\n  berth pending --snapshot prod.json.gz -o json"
	return listCommand(cmd, []filter{
		{"namespace", "n", "only the pods of this namespace"}, {"workload", "", "only the pods of this namespace/Kind/name"},
		{"cause", "", "only the pods with this cause, such as limit"},
	}, func(from answerer, query url.Values) (pending.Report, error) {
		all, err := from.Pending(cmd.Context(), query)
		for page := 2; err == nil && page <= all.Pages; page++ {
			var next pending.Report
			query.Set("page", strconv.Itoa(page))
			next, err = from.Pending(cmd.Context(), query)
			all.Cases = append(all.Cases, next.Cases...)
		}
		all.Pages = 1
		return all, err
	}, func(all pending.Report, query url.Values) error {
		return printPending(cmd.OutOrStdout(), all, query.Get("namespace")+query.Get("workload") != "")
	})
}
