package simulate

import (
	"iter"
	"math/bits"
)

// roomIndex finds the hosts that have room for a pod, 64 at a time. It may think a host roomier than it is, and learns
// better when it next meets it. So it has to be told only when one gains room.
type roomIndex struct {
	blocks []block
	// filed has each host's levels, by its index.
	filed [][len(unitBits)]int
	// unsuited has, for each block, the hosts that a lane has been found not to suit.
	unsuited map[*lane][]uint64
}

// block has a bit for each of 64 hosts, in each level up to that of its room. A closed host is in none.
type block [len(unitBits)][levels]uint64

// There are four levels to each doubling of millicores, mebibytes and pods.
const levels = 96

var unitBits = [...]int{cpu: 0, memory: 20, slots: 0}

func level(amount int64, resource int) int {
	units := uint64(max(amount, 0) >> unitBits[resource])
	if units == 0 {
		return 0
	}
	doublings := bits.Len64(units) - 1
	quarter := int(units << 2 >> doublings & 3)
	return min(1+4*doublings+quarter, levels-1)
}

// file is for a host that has more room than it had, or is open again.
func (x *roomIndex) file(h *host) {
	if h.index >= len(x.filed) {
		return
	}
	b, bit := &x.blocks[h.index/64], uint64(1)<<(h.index%64)
	for resource, was := range x.filed[h.index] {
		is := -1
		if !h.closed {
			is = level(h.free.common[resource], resource)
		}
		for l := min(was, is) + 1; l <= max(was, is); l++ {
			b[resource][l] ^= bit
		}
		x.filed[h.index][resource] = is
	}
}

// forget is for the last host, when another may take its place.
func (x *roomIndex) forget(h *host) {
	if h.index >= len(x.filed) {
		return
	}
	h.closed = true
	x.file(h)
	x.filed = x.filed[:h.index]
	for _, unsuited := range x.unsuited {
		if h.index/64 < len(unsuited) {
			unsuited[h.index/64] &^= 1 << (h.index % 64)
		}
	}
}

func (x *roomIndex) catchUp(all []*host, l *lane) (unsuited []uint64) {
	for _, h := range all[len(x.filed):] {
		if h.index/64 == len(x.blocks) {
			x.blocks = append(x.blocks, block{})
		}
		x.filed = append(x.filed, [...]int{-1, -1, -1})
		x.file(h)
	}
	if x.unsuited == nil {
		x.unsuited = map[*lane][]uint64{}
	}
	unsuited = x.unsuited[l]
	if lacking := len(x.blocks) - len(unsuited); lacking > 0 {
		unsuited = append(unsuited, make([]uint64, lacking)...)
		x.unsuited[l] = unsuited
	}
	return unsuited
}

// hosts yields those that are open, suit a pod and have its common resources, in order from the block of one of them.
func (x *roomIndex) hosts(all []*host, a *attempt, from int) iter.Seq[*host] {
	return func(yield func(*host) bool) {
		unsuited, need := x.catchUp(all, a.lane), &a.requests.common
		cpuLevel, memoryLevel, slotsLevel := level(need[cpu], cpu), level(need[memory], memory), level(need[slots], slots)
		i := from / 64
		for range x.blocks {
			if i >= len(x.blocks) {
				i = 0
			}
			b := &x.blocks[i]
			likely := b[cpu][cpuLevel] &^ unsuited[i]
			if likely != 0 {
				likely &= b[memory][memoryLevel] & b[slots][slotsLevel]
			}
			for ; likely != 0; likely &= likely - 1 {
				switch h := all[64*i+bits.TrailingZeros64(likely)]; {
				case h.closed || h.free.short(&a.requests) >= 0:
					x.file(h)
				case !a.lane.suits(h):
					unsuited[i] |= 1 << (h.index % 64)
				case !yield(h):
					return
				}
			}
			i++
		}
	}
}
