package history_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/store"
)

// The migration derives in SQL what Record does in Go, so the two are held equal.
func TestTheIndexOfSchema4IsCompleted(t *testing.T) {
	dir, now := t.TempDir(), time.Date(2027, 1, 4, 9, 0, 0, 999_900_000, time.UTC)
	db, err := store.Open(t.Context(), dir)
	Check(t, err)
	log := history.Log{Store: db, Now: func() time.Time { return now }}
	asked := history.Intent{Plan: plan.Plan{Targets: []plan.Target{{Cluster: "a"}, {Cluster: "b"}}}}
	waits, glass, revert := asked, asked, asked
	waits.Waits, glass.Glass, revert.Reverts = true, "fire", 1
	start := history.Started{Clusters: []string{"a", "b"}}
	applied, failed := history.Written{Cluster: "a", Status: history.Applied}, history.Written{Cluster: "b", Status: history.Failed}
	exported := history.Written{Cluster: "a", Status: history.Exported}
	for i, bodies := range [][]history.Body{
		{waits, history.Decided{Approval: history.Approved}, start, applied, failed},
		{waits, history.Decided{Approval: history.Refused}, history.Commented{Text: "later"}},
		{waits, history.Decided{Approval: history.Lapsed}},
		{waits, history.Staged{Stage: history.Cancelled}},
		{glass, start, history.Written{Cluster: "b", Status: history.Partial, Written: []string{"NodePool/p"}}, history.Commented{ReviewsGlass: true}},
		{revert, start, failed},
		{revert, start, exported, history.Arrival{Cluster: "a"}},
		{revert, start, exported, history.Arrival{Cluster: "a", Superseded: 9}},
	} {
		for j, body := range bodies {
			now = now.Add(time.Hour)
			Check(t, log.RecordNow(t.Context(), history.NewEvent(int64(i+1), fmt.Sprint("Émile-", j), body)))
		}
	}
	Check(t, db.Close())

	raw, err := sql.Open("sqlite3", filepath.Join(dir, store.File))
	Check(t, err)
	defer raw.Close()
	index := func() (rows string) {
		Check(t, raw.QueryRow(`SELECT group_concat(change || ' ' || facet || ' ' || value, char(10)) FROM facets`).Scan(&rows))
		return rows
	}
	want := index()
	_, err = raw.Exec(`DELETE FROM goose_db_version WHERE version_id > 4; DROP TABLE forecasts;
		DROP TABLE drains; ALTER TABLE removals DROP began_unknown; ALTER TABLE removals DROP gone_unknown;
		DROP TABLE samples; DROP TABLE replicas; DROP TABLE happenings; DROP TABLE series; DROP INDEX removals_by_cluster_and_time;
		DELETE FROM facets WHERE facet IN ('reverts', 'delayed') OR value IN ('withdrawn', 'lapsed') OR facet = 'person' AND change > 1 AND value != 'émile-0';
		INSERT INTO facets SELECT DISTINCT 'all', '', change FROM events`)
	Check(t, err)
	db, err = store.Open(t.Context(), dir)
	Check(t, err)
	Check(t, db.Close())
	if got := index(); got != want || !strings.Contains(want, "7 reverts") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
