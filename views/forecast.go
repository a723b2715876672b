package views

import (
	"cmp"
	"slices"

	"github.com/berth-dev/berth/internal/plan"
)

// mixRow counts the nodes with one value of a label.
type mixRow struct {
	name       string
	now, after int
	// turnover counts those that come or go, which may leave the number as it is.
	turnover int
}

type mixChart struct {
	title string
	rows  []mixRow
	most  int
}

// mostMixRows are drawn, those that change most first. The others make one row.
const mostMixRows = 8

func mixCharts(mix []plan.Mix) []mixChart {
	return []mixChart{
		newMixChart("Instance type", mix, func(m plan.Mix) string { return m.InstanceType }),
		newMixChart("Zone", mix, func(m plan.Mix) string { return m.Zone }),
		newMixChart("Capacity type", mix, func(m plan.Mix) string { return m.CapacityType }),
	}
}

func newMixChart(title string, mix []plan.Mix, by func(plan.Mix) string) mixChart {
	chart := mixChart{title: title}
	for _, m := range mix {
		name := OrUnknown(by(m))
		i := slices.IndexFunc(chart.rows, func(r mixRow) bool { return r.name == name })
		if i < 0 {
			i, chart.rows = len(chart.rows), append(chart.rows, mixRow{name: name})
		}
		chart.rows[i].add(mixRow{now: m.Now, after: m.After, turnover: max(m.Now-m.After, m.After-m.Now)})
	}
	others := mixRow{name: "others"}
	if len(chart.rows) > mostMixRows {
		slices.SortStableFunc(chart.rows, func(a, b mixRow) int { return cmp.Compare(b.turnover, a.turnover) })
		for _, row := range chart.rows[mostMixRows-1:] {
			others.add(row)
		}
		chart.rows = chart.rows[:mostMixRows-1]
	}
	slices.SortFunc(chart.rows, func(a, b mixRow) int { return cmp.Compare(a.name, b.name) })
	if others.now+others.after > 0 {
		chart.rows = append(chart.rows, others)
	}
	for _, row := range chart.rows {
		chart.most = max(chart.most, row.now, row.after)
	}
	return chart
}

func (r *mixRow) add(other mixRow) {
	r.now, r.after, r.turnover = r.now+other.now, r.after+other.after, r.turnover+other.turnover
}
