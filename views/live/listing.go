package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

// heading is a column of a list, which is sorted by key if it has one. A key with a minus starts with the greatest.
type heading struct{ title, key string }

func currentSort(ctx context.Context) string {
	unasked := "name"
	if strings.HasPrefix(views.FrameOf(ctx).URL.Path, "/cost/") {
		unasked = inventory.CostliestFirst
	}
	return cmp.Or(views.Asked(ctx, "sort"), unasked)
}

func reversed(key string) string {
	if rest, descending := strings.CutPrefix(key, "-"); descending {
		return rest
	}
	return "-" + key
}

// direction is the column's aria-sort.
func (h heading) direction(ctx context.Context) string {
	switch current := currentSort(ctx); {
	case current != h.key && current != reversed(h.key):
		return "none"
	case strings.HasPrefix(current, "-"):
		return "descending"
	default:
		return "ascending"
	}
}

func (h heading) url(ctx context.Context) string {
	if currentSort(ctx) == h.key {
		return views.WithQuery(ctx, "sort", reversed(h.key))
	}
	return views.WithQuery(ctx, "sort", h.key)
}

// sortChoices are for a phone, which shows no headings.
func sortChoices(headings []heading) (options []views.Option) {
	for _, h := range headings {
		if key := strings.TrimPrefix(h.key, "-"); key != "" {
			options = append(options, views.Option{Value: key, Label: h.title + " ↑"}, views.Option{Value: "-" + key, Label: h.title + " ↓"})
		}
	}
	return options
}

var (
	nameFilter     = views.Control{Name: "q", Label: "Name contains"}
	nodeFilter     = views.Control{Name: "node", Label: "Node"}
	workloadFilter = views.Control{Name: "workload", Label: "Workload", Placeholder: "namespace/name"}
)

// filled gives a list's filters the values in the address, and adds the choice of its order if it has headings.
func filled(ctx context.Context, headings []heading, filters []views.Control) []*views.Control {
	controls := lists.Map(filters, func(filter views.Control) *views.Control {
		filter.Value = views.Asked(ctx, filter.Name)
		return &filter
	})
	if len(headings) == 0 {
		return controls
	}
	return append(controls, &views.Control{Name: "sort", Label: "Sort by", Options: sortChoices(headings), Value: currentSort(ctx)})
}

// rowID lets a refresh match a row by what it shows, not by its position. A search has the rows of several clusters.
func rowID(ctx context.Context, parts ...string) string {
	return views.FrameOf(ctx).Cluster + "/" + strings.Join(parts, "/")
}

// inCluster has the links and ids of what is rendered in it be those of another cluster.
func inCluster(ctx context.Context, cluster string) context.Context {
	frame := views.FrameOf(ctx)
	frame.Cluster = cluster
	return views.WithFrame(ctx, frame)
}

func poolFilter(cluster *snapshot.Snapshot) views.Control {
	pools := append(views.AnyOf(cluster.PoolNames()), views.Option{Value: inventory.None, Label: outsideKarpenter})
	return views.Control{Name: "pool", Label: "Pool", Options: pools}
}

func placeFilters(cluster *snapshot.Snapshot) []views.Control {
	zones := slices.DeleteFunc(slices.Sorted(maps.Keys(cluster.Total.Zones)), func(zone string) bool { return zone == "" })
	return []views.Control{
		poolFilter(cluster),
		{Name: "zone", Label: "Zone", Options: append(views.AnyOf(zones), views.Option{Value: inventory.None, Label: noZone})},
	}
}

const (
	outsideKarpenter = "outside Karpenter"
	noZone           = "no zone"
)

var (
	podTones = map[snapshot.PodState]views.Tone{
		snapshot.PodReady: views.Good, snapshot.PodPending: views.Warning, snapshot.PodUnready: views.Warning,
		snapshot.PodCrashing: views.Bad, snapshot.PodTerminating: views.Plain,
	}
	nodeTones = map[inventory.NodeState]views.Tone{
		inventory.NodeReady: views.Good, inventory.NodeLaunching: views.Info, inventory.NodeUnready: views.Bad,
		inventory.NodeCordoned: views.Warning, inventory.NodeDrifted: views.Warning, inventory.NodeDraining: views.Info,
	}
)

// clipped keeps a controller's message, which may name every pool, from filling a page.
func clipped(text string) string {
	const most = 700
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
