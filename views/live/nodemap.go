package live

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

var bandNames = [inventory.Bands]string{"under 25% (mostly idle)", "25–50%", "50–75%", "75–90%", "90% or more", "not Ready"}

const (
	// Up to mostLinked nodes, each is a link of its own. Beyond that a cell is, and narrows the map to itself.
	mostLinked = 120
	mostCells  = 60
	// pitch is the distance between two nodes, in the drawing's units.
	pitch = 10
)

// cellURL narrows the list to a pool and zone, and keeps its other filters and its order.
func cellURL(ctx context.Context, pool, zone string) string {
	frame := views.FrameOf(ctx)
	query := frame.URL.Query()
	query.Del("page")
	query.Set("cluster", frame.Cluster)
	query.Set("pool", cmp.Or(pool, inventory.None))
	query.Set("zone", cmp.Or(zone, inventory.None))
	return "/nodes?" + query.Encode()
}

// mapScale is shared by a map's cells, so that their areas compare.
type mapScale struct {
	columns int
	// pixels is a node's pitch on a wide screen.
	pixels int
}

func scaleOf(m inventory.Map) mapScale {
	largest := 0
	for _, row := range m.Pools {
		for _, cell := range row.Cells {
			largest = max(largest, len(cell.Members))
		}
	}
	width := 1040/max(1, len(m.Zones)) - 16
	pixels := min(max(int(math.Sqrt(300_000/float64(max(1, m.Nodes)))), 6), 24)
	columns := max(width/pixels, int(math.Sqrt(float64(largest))), 1)
	return mapScale{columns: columns, pixels: pixels}
}

func (s mapScale) rows(cell inventory.MapCell) int {
	return (len(cell.Members) + s.columns - 1) / s.columns
}

// run draws count nodes, from the one at a position on.
func (s mapScale) run(from, count int) string {
	var path strings.Builder
	for end := from + count; from < end; {
		length := min(end-from, s.columns-from%s.columns)
		fmt.Fprintf(&path, "M%d %dh%d", from%s.columns*pitch, from/s.columns*pitch+pitch/2, length*pitch-2)
		from += length
	}
	return path.String()
}

// stroke is some nodes of one band, side by side.
type stroke struct {
	band int
	path string
}

func bandClass(band int) string { return fmt.Sprint("b", band) }

func (s mapScale) strokes(cell inventory.MapCell) (all []stroke) {
	drawn := 0
	for band, count := range cell.Bands {
		if count > 0 {
			all, drawn = append(all, stroke{band, s.run(drawn, count)}), drawn+count
		}
	}
	return all
}

func byBand(nodes []*snapshot.Node) []*snapshot.Node {
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b *snapshot.Node) int { return cmp.Compare(inventory.BandOf(a), inventory.BandOf(b)) })
}

// bandCounts is a cell's drawing in words.
func bandCounts(cell inventory.MapCell) string {
	var parts []string
	for band, count := range cell.Bands {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", bandNames[band], count))
		}
	}
	return strings.Join(parts, ", ")
}
