package admission_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth-dev/berth/internal/backend/admission"
	"github.com/berth-dev/berth/internal/fault"
)

var limits = admission.Limits{Running: 1, Queued: 1, Patience: time.Minute, Slow: time.Second, PerCluster: 1}

func enter(t *testing.T, gate *admission.Gate) (context.Context, func()) {
	t.Helper()
	ctx, leave, err := gate.Enter(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return ctx, leave
}

// queue sends a request that leaves as soon as it is let in, and returns once that can go no further.
func queue(ctx context.Context, gate *admission.Gate) chan error {
	outcome := make(chan error, 1)
	go func() {
		_, leave, err := gate.Enter(ctx)
		if err == nil {
			leave()
		}
		outcome <- err
	}()
	synctest.Wait()
	return outcome
}

func TestARequestWaitsForItsTurnOrIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := admission.NewGate(limits)
		_, leave := enter(t, gate)
		if err := <-queue(t.Context(), gate); !errors.Is(err, admission.ErrBusy) {
			t.Errorf("at the end of its patience: %v", err)
		}

		ctx, hangUp := context.WithCancel(t.Context())
		gone := queue(ctx, gate)
		hangUp()
		if err := <-gone; !errors.Is(err, context.Canceled) {
			t.Errorf("once its client has gone: %v", err)
		}

		second, third := queue(t.Context(), gate), queue(t.Context(), gate)
		if len(second) != 0 || len(third) != 1 || !errors.Is(<-third, admission.ErrBusy) {
			t.Error("the second must wait, and the third be refused at once")
		}
		leave()
		if err := <-second; err != nil {
			t.Errorf("in its turn: %v", err)
		}
	})
}

func TestASlowClusterUsesOnlyItsOwnPlaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, answer := admission.NewGate(limits), make(chan struct{})
		ask := func(cluster string) chan error {
			ctx, leave := enter(t, gate)
			outcome := make(chan error, 1)
			go func() {
				_, err := admission.Ask(ctx, cluster, func(ctx context.Context) (bool, error) {
					select {
					case <-answer:
						return true, nil
					case <-ctx.Done():
						return false, ctx.Err()
					}
				})
				leave()
				outcome <- err
			}()
			return outcome
		}
		first := ask("slow")
		if err := <-ask("slow"); fault.CodeOf(err) != fault.Unavailable || !strings.Contains(err.Error(), "slow is slow to answer") {
			t.Errorf("past the cluster's places: %v", err)
		}
		other := ask("other")
		if err := <-queue(t.Context(), gate); err != nil {
			t.Errorf("while both clusters hang: %v", err)
		}
		close(answer)
		if err := errors.Join(<-first, <-other); err != nil {
			t.Error(err)
		}

		t.Log("each place has been given back, once")
		answer = make(chan struct{})
		again := ask("slow")
		_, leave := enter(t, gate)
		if err := <-queue(t.Context(), gate); !errors.Is(err, admission.ErrBusy) {
			t.Errorf("a second request ran at once: %v", err)
		}
		leave()
		close(answer)
		if err := <-again; err != nil {
			t.Error(err)
		}
	})
}
