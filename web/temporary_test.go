package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestTemporaryEdits(t *testing.T) {
	t.Parallel()
	s := newClocked(t, memory.Start(t))
	open := func(t *testing.T, name string) (v *visitor, path string) {
		s.addPool(t, name, "spec: {limits: {cpu: 32}}")
		return s.as(t, auth.Editor), "/pools/" + name + "/edit"
	}

	t.Run("the value that it replaced returns, as the review says", func(t *testing.T) {
		v, path := open(t, "returns")
		v.get(path).set("cpu", "240").press("Review").apply()
		s.kubectl(t, "returns", "spec: {limits: {cpu: 170}}")
		v.get("/documents/PoolOverride/returns/accept").confirm("Accept the outside edits")
		says := []string{"Temporary, until", "spec.limits.cpu of NodePool/returns goes back to 170."}
		v.get(path).set("cpu", "300").set("where.expires", s.in(time.Hour)).press("Review").is(ok, says...).apply().is(ok, says...)
		s.pass(time.Hour)
		s.has(t, "returns", "170", "limits", "cpu")
		v.get("/inbox").is(ok, "Accepted in")
	})

	t.Run("a lasting edit made meanwhile stays", func(t *testing.T) {
		v, path := open(t, "stays")
		v.get(path).set("cpu", "300").set("where.expires", s.in(time.Hour)).press("Review").apply()
		s.as(t, auth.Editor).get(path).is(ok, "Earlier edits of this document are temporary").set("weight", "9").press("Review").lacks("Temporary, until").apply()
		v.get(path).set("memory", "9Gi").set("where.lifetime", "ends").press("Review").is(ok, "spec.limits.memory of NodePool/stays is removed again").apply()
		s.pass(time.Hour)
		s.has(t, "stays", "{cpu: 32}", "limits")
		s.has(t, "stays", "9", "weight")
	})

	t.Run("its end is put down to the change that set it", func(t *testing.T) {
		v, path := open(t, "cause")
		v.get(path).set("cpu", "72").press("Review").apply()
		v.get(path).set("cpu", "96").set("where.expires", s.in(time.Hour)).press("Review").apply()
		temporary := s.latest().ID
		s.as(t, auth.Editor).get(path).set("weight", "15").press("Review").apply()
		v.get("/inbox").is(ok, fmt.Sprint("Change ", temporary))
		s.pass(time.Hour)
		v.get(fmt.Sprint("/changes/", s.latest().ID)).is(ok, fmt.Sprint("Caused byChange ", temporary), "To get those values back").lacks("Revert that one")
	})

	t.Run("it can be kept", func(t *testing.T) {
		v, path := open(t, "kept")
		v.get(path).set("cpu", "300").set("where.expires", s.in(time.Hour)).press("Review").apply()
		v.get(path).set("where.expires", s.in(2*time.Hour)).press("Review").is(ok, "has one end for all its temporary edits")
		v.get(path).set("where.lifetime", "keep").press("Review").apply()
		s.pass(time.Hour)
		s.has(t, "kept", `"300"`, "limits", "cpu")
	})

	t.Run("an ending whose write was cut off is tried again", func(t *testing.T) {
		v, path := open(t, "killed")
		v.get(path).set("cpu", "300").set("where.expires", s.in(time.Hour)).press("Review").apply()
		s.onWrite = func(tree.Value, tree.Value, func() error) error { return errTimeout }
		s.pass(time.Hour)
		s.onWrite = nil
		s.restart()
		s.pass(time.Minute)
		s.pass(time.Minute)
		s.has(t, "killed", "32", "limits", "cpu")
	})

	t.Run("a cluster that is no longer served keeps it, and history says no otherwise", func(t *testing.T) {
		v, path := open(t, "dropped")
		v.get(path).set("cpu", "300").set("where.expires", s.in(time.Hour)).press("Review").apply()
		made, served := s.latest(), s.changes.Backends
		s.changes.Backends = []change.Backend{Connect(t, "other", s.Box.Config)}
		s.restart()
		s.pass(time.Hour)
		v.get("/inbox").is(ok, "no longer serves "+clusterName+", where it may still be in force")
		if s.latest().ID != made.ID {
			t.Errorf("history has %q", s.latest().Reason)
		}
		s.changes.Backends = served
		s.restart()
		s.pass(time.Minute)
		s.has(t, "dropped", "32", "limits", "cpu")
	})

	t.Run("a request lapses at its end", func(t *testing.T) {
		v, path := open(t, "late")
		s.configure(t, "requireApproval: true")
		asked := v.get(path).set("cpu", "300").set("where.expires", s.in(time.Hour)).press("Review").confirm("Ask a second editor")
		s.as(t, auth.Editor).get(asked.Request.URL.Path).is(ok, "Until", "goes back to 32")
		s.pass(time.Hour)
		v.get(asked.Request.URL.Path).is(ok, "The request has lapsed.", "which has passed").lacks("Propose it again")
	})
}
