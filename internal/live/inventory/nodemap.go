package inventory

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Map is the nodes by pool and zone.
type Map struct {
	Nodes int      `json:"nodes"`
	Zones []string `json:"zones,omitempty"`
	// Pools has the largest first.
	Pools []MapRow `json:"pools,omitempty"`
}

// MapRow is a pool, or with no name the nodes outside Karpenter. It has a cell for each of the map's zones.
type MapRow struct {
	Pool  string    `json:"pool"`
	Nodes int       `json:"nodes"`
	Cells []MapCell `json:"cells"`
}

// MapCell is a pool's nodes in one zone.
type MapCell struct {
	// Bands counts the nodes by the greater of their CPU and memory requests: under 25%, 50%, 75% and 90%, the rest, and those not Ready.
	Bands   [Bands]int       `json:"bands"`
	Members []*snapshot.Node `json:"-"`
}

// Bands is how many classes of node a map tells apart. The last is for those that are not Ready.
const Bands = 6

// BandOf classes a node by the resource that it will run out of first.
func BandOf(node *snapshot.Node) int {
	if !node.Ready {
		return Bands - 1
	}
	load, band := max(node.CPUShare, node.MemoryShare), 0
	for _, bound := range [...]float64{0.25, 0.5, 0.75, 0.9} {
		if load >= bound {
			band++
		}
	}
	return band
}

// MapNodes maps those that Nodes would list.
func MapNodes(cluster *snapshot.Snapshot, q Query) (m Map, err error) {
	nodes, err := q.nodes(cluster)
	if err != nil {
		return m, err
	}
	type place struct{ pool, zone string }
	cells, pools, zones := map[place]*MapCell{}, map[string]int{}, map[string]bool{}
	for node := range nodes {
		at := place{node.Pool, node.Zone()}
		cell := cells[at]
		if cell == nil {
			cell = &MapCell{}
			cells[at], zones[at.zone] = cell, true
		}
		cell.Members = append(cell.Members, node)
		cell.Bands[BandOf(node)]++
		pools[at.pool]++
		m.Nodes++
	}
	m.Zones = slices.Sorted(maps.Keys(zones))
	for pool, count := range pools {
		row := MapRow{Pool: pool, Nodes: count}
		for _, zone := range m.Zones {
			row.Cells = append(row.Cells, *cmp.Or(cells[place{pool, zone}], &MapCell{}))
		}
		m.Pools = append(m.Pools, row)
	}
	slices.SortFunc(m.Pools, func(a, b MapRow) int { return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Pool, b.Pool)) })
	return m, nil
}
