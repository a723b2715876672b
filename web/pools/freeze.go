package pools

import (
	"cmp"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) freeze(c echo.Context, cluster *snapshot.Snapshot) error {
	var (
		start = &views.Control{Name: string(pool.FreezeStart), Label: "Starts", Type: "datetime-local"}
		end   = &views.Control{Name: string(pool.FreezeEnd), Label: "Ends", Type: "datetime-local", Help: "Within 364 days from now."}
		zone  = &views.Control{Name: string(pool.FreezeTimeZone), Label: "Time zone"}
		pools = &views.Control{
			Name: "pool", Label: "Pools", Help: "“Every pool” includes pools created during the freeze.",
			Options: append([]views.Option{{Label: "Every pool"}}, views.Options(cluster.PoolNames()...)...),
		}
		clusters = &views.Control{Name: "clusters", Label: "Clusters", Type: "checkbox", Options: s.ClusterOptions(c)}
	)
	form := views.SimpleForm{
		Title:    "Add a freeze",
		Intro:    "Stops drift and consolidation between two dates, on top of the pools' own budgets. Nodes still expire.",
		Submit:   "Review the freeze",
		Controls: []*views.Control{start, end, zone, pools},
	}
	for _, control := range form.Controls {
		control.Value = site.Posted(c, control.Name)
	}
	zone.Value = cmp.Or(zone.Value, site.ReadersZone(c).String())
	clusters.Checked = c.Request().PostForm[clusters.Name]
	if clusters.Checked == nil {
		clusters.Checked = []string{cluster.Cluster}
	}
	if len(clusters.Options) > 1 {
		form.Controls = append(form.Controls, clusters)
	}
	return s.serveNewOverride(c, "Review the freeze", form, "freeze-"+start.Value[:min(len(start.Value), len(time.DateOnly))], pool.Spec{
		Target:   document.Target{Clusters: clusters.Checked},
		Pool:     pools.Value,
		AllPools: pools.Value == "",
		Freeze:   &pool.Freeze{Start: start.Value, End: end.Value, TimeZone: zone.Value},
	})
}
