package change_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/store"
)

var errNoAnswer = fault.New(fault.Unavailable, "no answer")

// settles restarts the service, and waits for a change to get a status.
func (r *rig) settles(id int64, want history.Status) (c history.Change) {
	r.t.Helper()
	r.Service = change.New(r.config)
	Background(r.t, r.Run)
	Eventually(r.t, func() (err error) {
		c, err = r.History.Change(r.t.Context(), id)
		return Unless(err == nil && c.Status == want, "the status is %s (%v)", c.Status, err)
	})
	return c
}

func TestFaults(t *testing.T) {
	t.Parallel()

	run(t, "a write whose answer was lost", func(t *testing.T, s server) {
		r := s.rig(t)
		original := r.spec()
		r.interfere(func(_ plan.ObjectRef, write func() error) error {
			Check(t, write())
			return errNoAnswer
		})
		c := r.applyAs(history.Applying, r.put("o", `weight: 5`))
		r.outside(`spec: {limits: {cpu: 100}}`)
		r.settles(c.ID, history.Applied)
		r.apply(change.Proposal{Revert: c.ID})
		r.has(r.spec(), string(fixture.Patch(original, `limits: {cpu: 100}`)))
	})

	run(t, "a write that never arrived", func(t *testing.T, s server) {
		r := s.rig(t)
		r.at.Store(fixture.Now.Unix())
		r.interfere(func(plan.ObjectRef, func() error) error { return errNoAnswer })
		c := r.applyAs(history.Applying, r.put("o", `weight: 5`))
		r.refuse(editor, r.put("other", `consolidateAfter: 5m`), yes, fault.Unavailable, "Change 1 was interrupted")

		r.at.Add(60)
		if failure := r.settles(c.ID, history.Failed).Targets[0].Error; !strings.Contains(failure, "apply it again") {
			t.Errorf("got %q", failure)
		}
		r.refuse(editor, change.Proposal{Revert: c.ID}, yes, fault.Conflict, "nothing to revert")
		r.has(tree.Of(r.apply(r.put("o", `weight: 5`)).Documents[0].Revision), "1")
	})

	run(t, "an edit between the plan and the write", func(t *testing.T, s server) {
		r := s.rig(t)
		r.interfere(func(_ plan.ObjectRef, write func() error) error {
			r.outside(`spec: {weight: 9}`)
			return write()
		})
		r.applyAs(history.Failed, r.put("o", `weight: 5`))
		r.has(r.spec().At("weight"), "9")
	})

	run(t, "one object of two", func(t *testing.T, s server) {
		s.Put(t, ClassCRD(provider.Azure))
		var class fixture.Cluster
		class.Add(`{apiVersion: karpenter.azure.com/v1beta1, kind: AKSNodeClass, metadata: {name: x}, spec: {osDiskSizeGB: 128}}`)
		s.Fill(t, s.cluster, &class)
		r := s.rig(t, fixture.Class(provider.Azure, "x"))
		disk := func() tree.Value {
			return r.cluster.Snapshot().Body(provider.Azure.Kind, "x").At("spec", "osDiskSizeGB")
		}
		r.interfere(func(ref plan.ObjectRef, write func() error) error {
			if ref.Kind == snapshot.PoolKind {
				r.outside(`spec: {weight: 9}`)
			}
			return write()
		})
		c := r.applyAs(history.Partial, r.put("o", `weight: 5, disk: {size: 64Gi}`))
		r.has(tree.Of(c.Targets[0].Written), "[AKSNodeClass/x]")
		r.has(disk(), "64")
		r.apply(change.Proposal{Revert: c.ID})
		r.has(disk(), "128")
		r.has(r.spec().At("weight"), "9")
	})

	run(t, "an intent that cannot be recorded", func(t *testing.T, s server) {
		r := s.rig(t)
		raw, err := sql.Open("sqlite3", filepath.Join(r.dir, store.File))
		Check(t, err)
		defer raw.Close()
		_, err = raw.Exec(`CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'disk is full'); END`)
		Check(t, err)
		r.refuse(editor, r.put("o", `weight: 5`), yes, fault.Internal, "the cluster was not touched")
	})
}
