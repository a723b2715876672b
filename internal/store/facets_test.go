package store_test

import (
	"slices"
	"testing"

	"github.com/berth-dev/berth/internal/store"
)

func TestChangesWith(t *testing.T) {
	const last = 30_000
	dir := t.TempDir()
	db := open(t, dir)
	if err := tamper(t, dir, `
		CREATE TEMP TABLE ids AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 30000) SELECT id FROM n;
		INSERT INTO facets SELECT 'is', iif(id % 2, 'odd', 'even'), id FROM ids;
		INSERT INTO facets SELECT 'is', 'rare', id FROM ids WHERE id IN (7, 8, 9, 29999)`); err != nil {
		t.Fatal(err)
	}
	odd, even, rare := store.Facet{Name: "is", Value: "odd"}, store.Facet{Name: "is", Value: "even"}, store.Facet{Name: "is", Value: "rare"}
	for name, c := range map[string]struct {
		facets      []store.Facet
		first, last int64
		want        []int64
		reached     int64
	}{
		"the newest fill the page":       {[]store.Facet{odd}, 1, last, []int64{29999, 29997, 29995}, 0},
		"a span ends the page early":     {[]store.Facet{even}, 101, 105, []int64{104, 102}, 0},
		"the rarest reaches the oldest":  {[]store.Facet{odd, rare}, 1, last, []int64{29999, 9, 7}, 0},
		"common ones never meet":         {[]store.Facet{odd, even}, 1, last, nil, 9999},
		"and the next page sees the end": {[]store.Facet{odd, even}, 1, 9998, nil, 0},
	} {
		got, reached, err := db.ChangesWith(t.Context(), c.facets, c.first, c.last, 3)
		if err != nil || !slices.Equal(got, c.want) || reached != c.reached {
			t.Errorf("%s: want %v down to %d; got %v down to %d, %v", name, c.want, c.reached, got, reached, err)
		}
	}
}
