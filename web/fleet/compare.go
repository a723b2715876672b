package fleet

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/fleet"
	"github.com/berth-dev/berth/web/pools/poolform"
	"github.com/berth-dev/berth/web/profiles"
)

// compare sets one pool (?pool=), one runtime class (?class=), or else the autoscaler, side by side across the clusters.
func (s *handlers) compare(c echo.Context) error {
	page := pages.ComparePage{Pool: c.QueryParam("pool"), OnlyDifferent: c.QueryParam("show") == "different"}
	if page.Pool == "" {
		page.Class = c.QueryParam("class")
	}
	for _, cluster := range s.View(c).Snapshots() {
		holdings, err := s.View(c).Holdings(cluster.Cluster)
		if err != nil {
			return err
		}
		column := pages.Column{Cluster: cluster}
		switch {
		case !cluster.Health.Loaded():
			column.Missing = "Berth has not read this cluster."
		case page.Pool != "":
			column.Cells, column.Missing = poolCells(cluster, holdings, page.Pool)
		case page.Class != "":
			column.Cells, column.Missing = classCells(cluster, holdings, page.Class)
		default:
			column.Cells, column.Missing = autoscalerCells(cluster, holdings)
		}
		page.Columns, page.Pools = append(page.Columns, column), append(page.Pools, cluster.PoolNames()...)
		page.Classes = append(page.Classes, lists.Map(cluster.RuntimeClasses, (*snapshot.RuntimeClass).Key)...)
	}
	slices.Sort(page.Pools)
	slices.Sort(page.Classes)
	page.Pools, page.Classes = slices.Compact(page.Pools), slices.Compact(page.Classes)
	return s.Render(c, http.StatusOK, pages.Compare(page))
}

func poolCells(cluster *snapshot.Snapshot, holdings planner.Holdings, name string) (cells []pages.Cell, missing string) {
	p := cluster.Pool(name)
	if p == nil {
		return nil, "Berth sees no such pool here."
	}
	for _, row := range (poolform.Form{Cluster: cluster, Live: pool.NewLive(cluster, p, holdings.Ledgers)}).Settings() {
		cells = append(cells, pages.Cell{Setting: row.Label, Value: row.Value, Origin: originOf(row.Origin.Override, row.Origin.Overwritten)})
	}
	return cells, ""
}

func classCells(cluster *snapshot.Snapshot, holdings planner.Holdings, name string) (cells []pages.Cell, missing string) {
	if cluster.RuntimeClass(name) == nil {
		return nil, cmp.Or(runtimeclass.Unreadable(cluster), "There is no such runtime class here.")
	}
	body := cluster.RuntimeClass(name).Body
	class, ledger := runtimeclass.ClassOf(body), holdings.Ledgers[runtimeclass.Ref(name)]
	for _, setting := range append([]runtimeclass.Setting{runtimeclass.Handler}, class.Settings()...) {
		field, _ := setting.Field()
		record := ledger.Record(field)
		// A document that leaves the handler out holds the class's own.
		if setting == runtimeclass.Handler && runtimeclass.ClassOf(planner.RevisionOf(holdings.Documents, record.Owner).Spec).Handler == "" {
			record.Owner = document.Ref{}
		}
		cell := pages.Cell{Setting: string(setting), Origin: originOf(record.Owner, record.Undone(body))}
		cell.Value, cell.Same = class.Describe(setting)
		cells = append(cells, cell)
	}
	return cells, ""
}

func autoscalerCells(cluster *snapshot.Snapshot, holdings planner.Holdings) (cells []pages.Cell, missing string) {
	target, err := autoscaler.Find(cluster, "")
	if err != nil {
		return nil, words.Sentence(err.Error())
	} else if target.Body == tree.Absent {
		return nil, "Berth has not read it from Azure yet."
	}
	for _, key := range profiles.KeyStates(target, holdings.Ledgers) {
		cell := pages.Cell{Setting: key.Name, Value: key.Value, Same: key.Canonical(key.Value), Unknown: key.Value == "", Origin: "the default"}
		if key.Profile != "" {
			cell.Origin = originOf(document.Ref{Kind: autoscaler.KindName, Name: key.Profile}, key.Overwritten)
		} else if key.Given {
			cell.Origin = originOf(document.Ref{}, false)
		}
		cells = append(cells, cell)
	}
	return cells, ""
}

// originOf is empty for a value that Berth has not set.
func originOf(owner document.Ref, overwritten bool) string {
	if owner.Name == "" {
		return ""
	}
	return views.SetBy(owner, overwritten)
}
