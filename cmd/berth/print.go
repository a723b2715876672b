package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/plan"
)

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printable keeps other people's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return ' '
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.ReplaceAll(printable(text), "\n", " ") }

// blocked repeats a plan's errors when standard output is for a program, so that a script's log has them too.
func blocked(p plan.Plan, format string) error {
	errs := []error{errors.New("the plan has errors")}
	if format == "text" {
		return errs[0]
	}
	for _, finding := range p.Findings().Of(plan.Error) {
		errs = append(errs, errors.New("  "+headline(finding)))
	}
	return errors.Join(errs...)
}

func printChange(out io.Writer, c change.Change, url, format string) error {
	if format == "json" {
		return printJSON(out, c)
	}
	if err := printPlan(out, c.Plan(), format); err != nil || c.ID == 0 {
		return err
	}
	_, err := fmt.Fprintf(out, "\n%s\n", headlineOf(c, url))
	return err
}

func headlineOf(c change.Change, url string) string {
	state := string(c.Status)
	if c.Stage != "" {
		state += fmt.Sprintf(" (%d waves, %s)", len(c.Waves), c.Stage)
	}
	return fmt.Sprintf("Change %d %s: %s/changes/%[1]d", c.ID, state, strings.TrimRight(url, "/"))
}

func printHistory(out io.Writer, changes []change.Change, format string) error {
	rows := [][]string{{"id", "time", "actor", "status", "rollout", "clusters", "documents", "reason", "summary"}}
	for _, c := range changes {
		var rollouts, documents []string
		for _, target := range c.Targets {
			if target.Rollout.Total > 0 {
				rollouts = append(rollouts, fmt.Sprintf("%s, %s", target.Rollout.State, target.Rollout.Progress()))
			}
		}
		for _, edit := range c.Documents {
			documents = append(documents, edit.String())
		}
		rows = append(rows, []string{
			strconv.FormatInt(c.ID, 10), c.Time.UTC().Format(time.RFC3339), c.Actor, string(c.Status), strings.Join(rollouts, "; "),
			strings.Join(c.Plan().Clusters(), " "), strings.Join(documents, " "), c.Reason, c.Summary,
		})
	}
	switch format {
	case "json":
		return printJSON(out, changes)
	case "csv":
		return printCSV(out, rows)
	default:
		return printTable(out, rows, len(rows[0])-1) // The summary would not fit.
	}
}

func printCSV(out io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			// A spreadsheet would run such a cell as a formula.
			if strings.IndexAny(strings.TrimLeft(cell, " \n"), "=+-@\t\r") == 0 {
				row[i] = "'" + cell
			}
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func printTable(out io.Writer, rows [][]string, columns int) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, row := range rows {
		for j, cell := range row {
			if row[j] = oneLine(cell); i == 0 {
				row[j] = strings.ToUpper(cell)
			}
		}
		fmt.Fprintln(table, strings.Join(row[:columns], "\t"))
	}
	return table.Flush()
}
