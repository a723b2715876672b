package metrics

import (
	"errors"
	"testing"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
)

func TestCountsPastWhatOneSearchWalks(t *testing.T) {
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	counts, id := map[history.Status]int{history.Applied: 20_003, history.Failed: 1, history.Waiting: 0}, int64(0)
	err = db.Update(t.Context(), func(tx store.Tx) (err error) {
		for status, count := range counts {
			for range count {
				id++
				err = errors.Join(err, tx.AddFacet(t.Context(), id, store.Facet{Name: "outcome", Value: string(status)}))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for status, want := range counts {
		if got, err := countChanges(t.Context(), db, status); got != want || err != nil {
			t.Errorf("%d are %s, want %d; error: %v", got, status, want, err)
		}
	}
}
