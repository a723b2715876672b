package change_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// tainting proposes overrides that each give the rig's pool taints of their own.
func (r *rig) tainting(documents, each int, value string) (p change.Proposal) {
	for d := range documents {
		var members []string
		for l := range each {
			members = append(members, fmt.Sprintf("{key: example.com/t%d-%d, value: %s, effect: NoSchedule}", d, l, value))
		}
		p.Put = append(p.Put, r.put(fmt.Sprint("o", d), "taints: ["+strings.Join(members, ", ")+"]").Put...)
	}
	return p
}

// It counts what the whole process allocates, so it does not run beside other tests, nor on a server in memory.
func TestTheCostOfAPlan(t *testing.T) {
	s := connect(t, "test", Start(t))

	t.Run("grows in step with its documents", func(t *testing.T) {
		allocations := func(r *rig, documents int) (fresh, applied uint64) {
			count := func(p change.Proposal) uint64 {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				planned := r.plan(p)
				runtime.ReadMemStats(&after)
				if len(planned.Targets[0].Changes) != documents {
					t.Fatalf("%d changes; findings: %.500v", len(planned.Targets[0].Changes), planned.Findings())
				}
				return after.Mallocs - before.Mallocs
			}
			fresh = count(r.tainting(documents, 1, "a"))
			r.apply(r.tainting(documents, 1, "b"))
			return fresh, count(r.tainting(documents, 1, "c"))
		}
		r := s.rig(t)
		fewFresh, fewApplied := allocations(r, 30)
		mostFresh, mostApplied := allocations(r, 300)
		t.Logf("allocations: %d and %d when new, %d and %d when applied already", fewFresh, mostFresh, fewApplied, mostApplied)
		if mostFresh > 12*fewFresh || mostApplied > 12*fewApplied {
			t.Error("ten times the documents cost more than twelve times as much")
		}
	})

	t.Run("is refused past a limit", func(t *testing.T) {
		r := s.rig(t)
		r.refuse(editor, r.tainting(7, 43, "a"), yes, fault.Invalid, "more than 300 fields of NodePool/"+r.name)
		r.refuse(editor, r.tainting(20, 400, "a"), yes, fault.Invalid, "more than 25000 values")
	})

	t.Run("ends when the client goes", func(t *testing.T) {
		r := s.rig(t)
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		reads, config := 0, r.config
		config.Backends = []change.Backend{reading{r.cluster, func() {
			reads++
			hangUp()
		}}}
		var others fixture.Cluster
		others.Pool("other")
		s.Fill(t, s.cluster, &others)
		p := r.put("own", "weight: 5")
		p.Put = append(p.Put, override("other", "{pool: other, weight: 5}"))
		if planned, err := change.New(config).Plan(ctx, p); !errors.Is(err, context.Canceled) || reads != 1 {
			t.Errorf("%d reads, and %v; findings: %v", reads, err, planned.Findings())
		}
	})
}

type reading struct {
	change.Backend
	before func()
}

func (r reading) Read(ctx context.Context, ref plan.ObjectRef) (tree.Value, error) {
	r.before()
	return r.Backend.Read(ctx, ref)
}
