package views

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/snapshot"
)

// heading is a column of a list, which is sorted by key if it has one. A key with a minus starts with the greatest.
type heading struct{ title, key string }

func asked(ctx context.Context, name string) string { return frame(ctx).URL.Query().Get(name) }

func currentSort(ctx context.Context) string { return cmp.Or(asked(ctx, "sort"), "name") }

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
		return withQuery(ctx, "sort", reversed(h.key))
	}
	return withQuery(ctx, "sort", h.key)
}

// sortChoices are for a phone, which shows no headings.
func sortChoices(headings []heading) (options []Option) {
	for _, h := range headings {
		if key := strings.TrimPrefix(h.key, "-"); key != "" {
			options = append(options, Option{Value: key, Label: h.title + " ↑"}, Option{Value: "-" + key, Label: h.title + " ↓"})
		}
	}
	return options
}

func anyOf[T ~string](values []T) []Option {
	options := []Option{{Label: "Any"}}
	for _, value := range values {
		options = append(options, Option{Value: string(value)})
	}
	return options
}

var nameFilter = Control{Name: "q", Label: "Name contains"}

func placeFilters(cluster *snapshot.Snapshot) []Control {
	zones := slices.DeleteFunc(slices.Sorted(maps.Keys(cluster.Total.Zones)), func(zone string) bool { return zone == "" })
	return []Control{
		{Name: "pool", Label: "Pool", Options: append(anyOf(cluster.PoolNames()), Option{Value: inventory.None, Label: outsideKarpenter})},
		{Name: "zone", Label: "Zone", Options: append(anyOf(zones), Option{Value: inventory.None, Label: noZone})},
	}
}

const (
	outsideKarpenter = "outside Karpenter"
	noZone           = "no zone"
)

func workloadPath(ref snapshot.WorkloadRef) string {
	return "/workloads/" + url.PathEscape(ref.Namespace) + "/" + url.PathEscape(ref.Kind) + "/" + url.PathEscape(ref.Name)
}

func nodePath(name string) string { return "/nodes/" + url.PathEscape(name) }

var (
	podTones = map[snapshot.PodState]tone{
		snapshot.PodReady: good, snapshot.PodPending: warning, snapshot.PodUnready: warning, snapshot.PodCrashing: bad, snapshot.PodTerminating: plain,
	}
	nodeTones = map[inventory.NodeState]tone{
		inventory.NodeReady: good, inventory.NodeLaunching: info, inventory.NodeUnready: bad,
		inventory.NodeCordoned: warning, inventory.NodeDrifted: warning, inventory.NodeDraining: info,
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
