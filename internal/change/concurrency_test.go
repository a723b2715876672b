package change_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// Each editor reads the override, adds a label of their own and applies the plan that they saw, as a form does.
func TestFiftyEditorsLoseNoUpdate(t *testing.T) {
	const editors = 50
	simulate(t, func(t *testing.T, s server) {
		r := s.rig(t)
		r.apply(r.put("shared", "labels: {first: x}"))
		var editing sync.WaitGroup
		for n := range editors {
			editing.Go(func() {
				if err := r.addLabel(fmt.Sprint("editor-", n)); err != nil {
					t.Error(err)
				}
			})
		}
		editing.Wait()
		if labels, history := r.spec().At("template", "metadata", "labels").Members(), r.history(); len(labels) != editors+1 || len(history) != editors+1 {
			t.Errorf("%d labels and %d changes; want %d of each", len(labels), len(history), editors+1)
		}
		_, err := r.config.Store.Verify(t.Context())
		Check(t, err)
	})
}

func (r *rig) addLabel(key string) error {
	// All start at once. Those who are refused then come back a few at a time.
	for pause := time.Duration(0); ; pause = time.Duration(1+rand.N(20)) * time.Second {
		time.Sleep(pause)
		latest, err := r.History.LatestRevision(r.t.Context(), override("shared", "{}").Ref())
		if err != nil {
			return err
		}
		proposal := change.Proposal{Put: []document.Document{document.New(latest.Ref, fixture.Patch(latest.Spec, "labels: {"+key+": x}"))}}
		planned, err := r.Plan(r.t.Context(), proposal)
		if err != nil {
			return err
		} else if planned.Edits[0].Previous != latest.Spec || planned.Blocked() {
			continue
		}
		_, _, err = r.Apply(r.t.Context(), editor, proposal, change.ApplyOptions{Reason: key, Fingerprint: planned.Fingerprint, AcknowledgeAll: true})
		if !errors.Is(err, change.ErrStale) {
			return err
		}
	}
}
