package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
)

// forecastHeadlines have only figures and Berth's own words, so Markdown needs no fence for them. Several clusters are summed.
func forecastHeadlines(p plan.Plan) []string {
	forecasts := p.Forecasts()
	switch len(forecasts) {
	case 0:
		return nil
	case 1:
		return []string{forecasts[0].Summarize()}
	default:
		return []string{fmt.Sprintf("In %d clusters: %s", len(forecasts), plan.Sum(forecasts).Summarize())}
	}
}

func forecastLines(f *plan.Forecast) []string {
	if f == nil {
		return nil
	}
	return lists.Filter(slices.Concat([]string{f.Summary, f.Spread()}, f.Notes, []string{f.Prices.Note()}), func(line string) bool { return line != "" })
}

// mixLines leave out the sorts of node that stay as many as they are.
func mixLines(f *plan.Forecast) (lines []string) {
	if f == nil {
		return nil
	}
	for _, m := range f.Mix {
		if m.Now != m.After {
			sort := strings.Fields(strings.Join([]string{cmp.Or(m.InstanceType, "unknown type"), m.CapacityType, m.Zone}, " "))
			lines = append(lines, fmt.Sprintf("%s: %s: %d → %d", cmp.Or(m.Pool, "outside Karpenter"), strings.Join(sort, " "), m.Now, m.After))
		}
	}
	return lines
}

func moveLines(f *plan.Forecast) []string {
	if f == nil {
		return nil
	}
	return workloadLines(f.Moves)
}
