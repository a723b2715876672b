package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

var exportFormats = lists.Strings(plan.Formats)

func isExport(format string) bool { return slices.Contains(exportFormats, format) }

// printExports writes nothing but what is to be committed or run, so that it can go into a file.
func printExports(out io.Writer, p plan.Plan, format plan.Format) error {
	var parts, offered []string
	for _, target := range p.Targets {
		for _, export := range target.Exports {
			offered = append(offered, string(export.Format))
			switch {
			case export.Format != format:
			case export.Text == "":
				return fmt.Errorf("%s as %s has values that viewers do not see; use another role's token, or another format", export.Object, format)
			default:
				parts = append(parts, fmt.Sprintf("# %s in %s\n%s", oneLine(export.Object), oneLine(target.Cluster), export.Text))
			}
		}
	}
	slices.Sort(offered)
	if len(parts) == 0 && len(offered) > 0 {
		return fmt.Errorf("this change cannot be written as %s; use -o %s", format, words.Or(slices.Compact(offered)))
	}
	separator := "---\n"
	if format == plan.AzureCLI || format == plan.Terraform {
		separator = "\n"
	}
	_, err := io.WriteString(out, strings.Join(parts, separator))
	return err
}

func exportBlocks(exports []plan.Export) (blocks []block) {
	for _, export := range exports {
		lines := strings.Split(strings.TrimSuffix(export.Text, "\n"), "\n")
		if export.Text == "" {
			lines = []string{"Hidden from viewers, because it has sensitive values."}
		}
		blocks = append(blocks, block{title: fmt.Sprintf("%s as %s", oneLine(export.Object), export.Format), lines: lines})
	}
	return blocks
}
