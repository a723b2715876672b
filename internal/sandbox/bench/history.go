package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"path/filepath"
	"time"

	"github.com/berth-dev/berth/internal/history"
)

var historyPages = []string{
	"/changes", "/changes?before=500000", "/changes?object=NodePool/pool-3", "/changes?object=NodePool/pool-3&field=limits.cpu", "/changes?q=launch+week",
	"/changes?person=bench&outcome=applied&in=sandbox", "/changes?from=2024-06-01&to=2024-06-30&field=weight", "/changes?q=nowhere",
	"/changes?q=launch&field=weight", // Each is common, and no change has both.
}

// measureHistory makes a few real changes, and copies their rows until there are as many as asked for.
// The copies keep their originals' hashes, so the chain would not verify; no page that is measured checks it.
func (t *trial) measureHistory(ctx context.Context) error {
	if !t.last || *entries == 0 {
		return nil
	}
	b, _, err := t.serve(ctx, "history")
	if err != nil {
		return err
	}
	var last history.Change
	for n := 0; n < 2*pools && err == nil; n++ {
		setting, reason := fmt.Sprint("limits: {cpu: ", 10_000+time.Now().Unix()%10_000, "}"), "Room for the launch week"
		if n >= pools {
			setting, reason = fmt.Sprint("weight: ", 1+time.Now().Unix()%99), "Prefer this pool"
		}
		last, err = b.Apply(ctx, because(propose("PoolOverride", fmt.Sprint("o", n), "{pool: "+poolName(n%pools)+", "+setting+"}"), reason))
	}
	b.Stop()
	if err != nil {
		return err
	}
	log.Printf("filling history with %d changes", *entries)
	if err := multiply(ctx, filepath.Join(b.dir, "berth.db"), last.ID); err != nil {
		return err
	}
	b, _, err = t.serve(ctx, "history")
	if err != nil {
		return err
	}
	defer b.Stop()
	client, err := b.browser(ctx, "auditor", "auditor")
	if err != nil {
		return err
	}
	return t.notePages(ctx, b, client, fmt.Sprintf("views of a history of %d changes", *entries), historyPages)
}

func multiply(ctx context.Context, file string, changes int64) error {
	db, err := sql.Open("sqlite3", file+"?_journal_mode=OFF&_synchronous=OFF&_cache_size=-500000")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, fmt.Sprintf(`
		DELETE FROM watches;
		CREATE TEMP TABLE copies AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE (i + 1) * %[1]d < %[2]d) SELECT i * %[1]d AS shift FROM n;
		CREATE TEMP TABLE originals AS SELECT * FROM events WHERE change > 0;
		CREATE TEMP TABLE marks AS SELECT * FROM facets;
		INSERT INTO events SELECT NULL, strftime('%%Y-%%m-%%dT%%H:%%M:%%SZ', 1700000000 + 60 * (change + shift), 'unixepoch'),
			type, actor, change + shift, '', body, hash
			FROM copies CROSS JOIN originals;
		INSERT INTO facets SELECT facet, value, change + shift FROM (SELECT DISTINCT facet, value FROM marks ORDER BY 1, 2)
			CROSS JOIN copies CROSS JOIN marks USING (facet, value);`, changes, *entries))
	return err
}
