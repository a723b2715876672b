package changes

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/plan"
)

func TestAForecastIsNotBlamedForOtherChanges(t *testing.T) {
	f := plan.Forecast{After: plan.Settled{Hourly: plan.Range[float64]{Min: 1, Likely: 2, Max: 3}}}
	for want, actual := range map[string]plan.Actual{
		"settled in the range":                  {Closed: true, Size: plan.Size{Hourly: 2}, Meanwhile: []int64{2}},
		"settled outside the range":             {Closed: true, Size: plan.Size{Hourly: 4}},
		"settled, with other changes meanwhile": {Closed: true, Size: plan.Size{Hourly: 4}, Meanwhile: []int64{2}},
	} {
		var got strings.Builder
		if err := verdict(f, actual).Render(t.Context(), &got); err != nil || !strings.Contains(got.String(), want) {
			t.Errorf("no %q in %s (%v)", want, &got, err)
		}
	}
}
