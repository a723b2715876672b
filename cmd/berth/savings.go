package main

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/planner/savings"
	"github.com/berth-dev/berth/internal/words"
)

func savingsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "savings", Short: "Find the changes that would lower a cluster's price, by planning them", Args: cobra.NoArgs}
	cmd.Example = `  berth savings --context prod
  berth savings -o json | jq '.savings[0].document' | berth plan -f -`
	return listCommand(cmd, nil, func(from answerer, query url.Values) (savings.Report, error) {
		return from.Savings(cmd.Context(), query.Get("cluster"))
	}, func(report savings.Report, _ url.Values) error {
		return printSavings(cmd.OutOrStdout(), report)
	})
}

func printSavings(out io.Writer, r savings.Report) error {
	var text strings.Builder
	fmt.Fprintln(&text, r.Summary)
	for _, s := range r.Savings {
		fmt.Fprintf(&text, "\n%s a month: %s\n", words.Monthly(s.Hourly.Likely), oneLine(s.Title))
		fmt.Fprintf(&text, "  It %s, and leaves %s.\n", s.Disruption(), r.NodesLeft(s.Effect))
		fmt.Fprintf(&text, "  %s risk. %s\n", words.Capital(string(s.Risk.Level)), s.Risk.Why)
		if !s.InTotal {
			fmt.Fprintln(&text, "  It adds nothing to the larger ones, and is not in the total.")
		}
	}
	fmt.Fprintln(&text)
	for _, note := range append(r.Notes, r.Prices.Note()) {
		fmt.Fprintln(&text, oneLine(note))
	}
	_, err := io.WriteString(out, text.String())
	return err
}
