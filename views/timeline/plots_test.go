package timeline

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/live/timeline"
)

func TestTheCostIsUnknownWhereNoNodeHasAPrice(t *testing.T) {
	empty, unpriced := timeline.Point{Hourly: new(0.0)}, timeline.Point{Nodes: 3, Unpriced: 3}
	one, two := timeline.Point{Nodes: 1, Hourly: new(1.0)}, timeline.Point{Nodes: 2, Hourly: new(2.0)}
	for want, points := range map[[2]string][]timeline.Point{
		{"Cost a month", "no data"}:            nil,
		{"Cost a month", "$0"}:                 {empty},
		{"Cost a month", "unknown"}:            {empty, unpriced},
		{"Cost a month", "$730"}:               {one, one},
		{"Cost a month", "$730 to $1,460"}:     {one, two},
		{"Cost a month, where priced", "$730"}: {one, unpriced},
	} {
		p := costPlot(points)
		figure, _ := p.legend(time.Minute)
		if got := [2]string{p.label, figure}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALegendNamesOnlyWhatTheStepsHaveKept(t *testing.T) {
	for want, keeps := range map[[2]string]keeping{{"62 to 89", "mean"}: mean, {"peak 89"}: highest, {"low 62"}: lowest} {
		figure, small := plot{write: count, keeps: keeps, values: []value{{amount: 62}, {amount: 89}}}.legend(10 * time.Minute)
		if got := [2]string{figure, small}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALineBreaksWhereAStepHasNoSample(t *testing.T) {
	from := time.Unix(0, 0)
	chart := timeline.Chart{From: from, To: from.Add(4 * time.Minute), StepSeconds: 60}
	p := plot{values: []value{{from, 1}, {from.Add(time.Minute), 0}, {from.Add(3 * time.Minute), 1}}}
	line, _ := p.paths(chart, p.values)
	if want := "M0 5V5H250V99H500" + "M750 5V5H1000"; line != want {
		t.Errorf("got %s, want %s", line, want)
	}
}
