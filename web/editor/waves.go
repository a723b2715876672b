package editor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/site"
)

// A cluster's name can have any character, so its wave is sent as the value "2 name".
const waveField = "review.wave"

// wavesOf reads the order that the person has put the clusters in.
func wavesOf(c echo.Context) (waves [][]string, soak *time.Duration) {
	byNumber := map[int][]string{}
	for _, choice := range c.Request().PostForm[waveField] {
		number, cluster, _ := strings.Cut(choice, " ")
		n, _ := strconv.Atoi(number) // What is no number goes first.
		byNumber[n] = append(byNumber[n], cluster)
	}
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		waves = append(waves, byNumber[n])
	}
	if chosen, err := time.ParseDuration(site.Posted(c, "review.soak")); err == nil {
		soak = &chosen
	}
	return waves, soak
}

// waveControls start from the waves of an earlier change, if that has any.
func (s *Editor) waveControls(c echo.Context, p plan.Plan, earlier history.Change) (controls []views.Control) {
	for i, cluster := range p.Clusters() {
		first := max(earlier.WaveOf(cluster), 0) + 1
		control := views.Control{Name: waveField, ID: fmt.Sprint("wave-", i), Label: s.Title(c, cluster), Value: fmt.Sprint(first, " ", cluster)}
		for n := 1; n <= len(p.Targets); n++ {
			choice := fmt.Sprint(n, " ", cluster)
			control.Options = append(control.Options, views.Option{Value: choice, Label: fmt.Sprint("Wave ", n)})
			if slices.Contains(c.Request().PostForm[waveField], choice) {
				control.Value = choice
			}
		}
		controls = append(controls, control)
	}
	if earlier.Waves == nil {
		return append(controls, soakControl(c, time.Minute, 0))
	}
	return append(controls, soakControl(c, earlier.Soak(), 0))
}

// resumedSoak offers no shorter wait than was approved, since that would need another approval.
func resumedSoak(c echo.Context, resumed history.Change) views.Control {
	if resumed.Plan().Gates().Approval {
		return soakControl(c, resumed.Soak(), resumed.Soak())
	}
	return soakControl(c, resumed.Soak(), 0)
}

func soakControl(c echo.Context, initial, least time.Duration) views.Control {
	control := views.Control{Name: "review.soak", Label: "Between waves", Value: initial.String()}
	for _, option := range []views.Option{
		{Value: "0s", Label: "No wait"}, {Value: "1m", Label: "1 minute"}, {Value: "10m", Label: "10 minutes"},
		{Value: "1h", Label: "1 hour"}, {Value: "24h", Label: "1 day"},
	} {
		soak, _ := time.ParseDuration(option.Value)
		if soak == initial {
			control.Value = option.Value
		}
		if soak >= least {
			control.Options = append(control.Options, option)
		}
	}
	control.Value = cmp.Or(site.Posted(c, control.Name), control.Value)
	return control
}
