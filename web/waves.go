package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
)

// A cluster's name can have any character, so its wave is sent as the value "2 name".
const waveField = "review.wave"

// wavesOf reads the order that the person has put the clusters in.
func wavesOf(c echo.Context) (waves [][]string, soak time.Duration) {
	byNumber := map[int][]string{}
	for _, choice := range c.Request().PostForm[waveField] {
		number, cluster, _ := strings.Cut(choice, " ")
		n, _ := strconv.Atoi(number) // What is no number goes first.
		byNumber[n] = append(byNumber[n], cluster)
	}
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		waves = append(waves, byNumber[n])
	}
	soak, _ = time.ParseDuration(posted(c, "review.soak")) // It is one of a list.
	return waves, soak
}

func (s *server) waveControls(c echo.Context, p plan.Plan) (controls []views.Control) {
	for i, cluster := range p.Clusters() {
		control := views.Control{Name: waveField, ID: fmt.Sprint("wave-", i), Label: s.title(cluster), Value: "1 " + cluster}
		for n := 1; n <= len(p.Targets); n++ {
			choice := fmt.Sprint(n, " ", cluster)
			control.Options = append(control.Options, views.Option{Value: choice, Label: fmt.Sprint("Wave ", n)})
			if slices.Contains(c.Request().PostForm[waveField], choice) {
				control.Value = choice
			}
		}
		controls = append(controls, control)
	}
	return controls
}

func soakControl(c echo.Context, initial time.Duration) views.Control {
	return views.Control{Name: "review.soak", Label: "Between waves", Value: cmp.Or(posted(c, "review.soak"), words.Duration(initial)), Options: []views.Option{
		{Value: "0s", Label: "No wait"}, {Value: "1m", Label: "1 minute"}, {Value: "10m", Label: "10 minutes"},
		{Value: "1h", Label: "1 hour"}, {Value: "24h", Label: "1 day"},
	}}
}

func (s *server) title(name string) string {
	if cluster, err := s.Changes.Snapshot(name); err == nil {
		return cluster.Title()
	}
	return name
}

func (s *server) resume(c echo.Context) error {
	found, err := s.changeOf(c)
	if err != nil {
		return err
	}
	return s.review(c, review{
		title: fmt.Sprintf("Resume change %d", found.ID), proposal: change.Proposal{Resume: found.ID},
		soak: time.Duration(found.SoakSeconds) * time.Second, back: views.ChangePath(found.ID),
	})
}
