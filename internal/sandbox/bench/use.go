package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/store"
)

var pages = []string{
	"/", "/pools/pool-0", "/pools/pool-1", "/pools/pool-1/edit", "/autoscaler", "/autoscaler/edit", "/zones",
	"/zones/layout?namespace=team-0&workload=Deployment/service-0", "/runtime-classes", "/fleet", "/fleet/compare", "/inbox", "/changes", "/changes/1",
	"/search?q=service-42", "/search?q=e", "/workloads?sort=-cpu", "/workloads/team-0/Deployment/service-0", "/workloads/kube-system/DaemonSet/logs",
	"/pods", "/pods?sort=node", "/pods?sort=-restarts&page=1500", "/pods?pool=pool-1&state=ready", "/pending",
	"/nodes", "/nodes?sort=-cpu&page=50", "/nodes/" + nodeName(0), "/removals", "/cost", "/cost/workloads?sort=-cpu",
	"/timeline", "/timeline?range=30d", "/timeline?range=30d&pool=pool-1&cause=drift", "/timeline?range=7d&workload=team-0/Deployment/service-0",
}

func propose(kind, name, spec string) api.PlanRequest {
	return api.PlanRequest{Documents: []document.Document{document.New(document.Ref{Kind: kind, Name: name}, fixture.YAML(spec))}}
}

func rollOfOnePool() api.PlanRequest {
	return propose("PoolOverride", "o", fmt.Sprintf("{pool: pool-0, labels: {roll: r%d}}", rand.Int32()))
}

func because(request api.PlanRequest, reason string) api.ApplyRequest {
	return api.ApplyRequest{PlanRequest: request, Reason: reason, AcknowledgeWarnings: true}
}

// measureUse is of one server, while 200 pods change a second.
func (t *trial) measureUse(ctx context.Context) (err error) {
	if err := t.fillTimeline(ctx, t.dataDir("use")); err != nil {
		return err
	}
	b, _, err := t.serve(ctx, "use")
	if err != nil {
		return err
	}
	defer b.Stop()
	churning, stop := context.WithCancel(ctx)
	churned := make(chan error, 1)
	go func() { churned <- t.churn(churning) }()
	defer func() { stop(); err = errors.Join(err, <-churned) }()

	for _, step := range []func(context.Context, berth) error{t.measurePlans, t.measurePages, t.measureViewers} {
		if err := step(ctx, b); err != nil {
			return err
		}
	}
	t.noteMemory("Peak memory through plans, pages and viewers", b.StopForPeak())
	return nil
}

func (t *trial) fillTimeline(ctx context.Context, dir string) error {
	db, err := store.Open(ctx, dir)
	if err != nil {
		return err
	}
	var names []string
	for i := range pools {
		names = append(names, poolName(i))
	}
	return errors.Join(fixture.Month(ctx, db, "sandbox", t.nodes, names, "team-0/Deployment/service-0"), db.Close())
}

// measurePlans spreads its samples over more time than one garbage collection of the API server takes.
func (t *trial) measurePlans(ctx context.Context, b berth) error {
	const rounds = 11
	plans := []struct {
		row     string
		request api.PlanRequest
		all     timings
	}{
		{row: "Plan that replaces a tenth of the nodes", request: rollOfOnePool()},
		{row: "Plan for an autoscaler profile", request: propose("AutoscalerProfile", "p", "settings: {scale-down-utilization-threshold: 0.6}")},
	}
	for i, tick := 0, time.Tick(time.Second); i < rounds*len(plans); i++ {
		<-tick
		c, began := &plans[i%len(plans)], time.Now()
		p, err := b.Plan(ctx, c.request)
		c.all = append(c.all, time.Since(began))
		if err != nil || p.Blocked() {
			return errors.Join(err, fmt.Errorf("%s: %+v", c.row, p.Findings()))
		}
		if impact := p.Targets[0].Impact; len(c.all) == rounds {
			t.noteTime(fmt.Sprint(c.row, ", median of ", rounds), c.all.percentile(50),
				fmt.Sprintf("naming %d nodes; slowest %.2f s", len(impact.NodesReplaced)+len(impact.ScaleDownCandidates), c.all.percentile(100).Seconds()))
		}
	}
	return nil
}

// measurePages has pool-0 in the middle of a rollout, which is when its pages have the most to explain.
func (t *trial) measurePages(ctx context.Context, b berth) error {
	if _, err := b.Apply(ctx, because(rollOfOnePool(), "Roll")); err != nil {
		return err
	}
	if err := t.markDrifted(ctx); err != nil {
		return err
	}
	client, err := b.browser(ctx, "editor", "editor")
	if err != nil {
		return err
	}
	return t.notePages(ctx, b, client, "pages", pages)
}

// notePages notes the slowest and the largest.
func (t *trial) notePages(ctx context.Context, b berth, client *http.Client, what string, paths []string) error {
	var (
		slowest, first               time.Duration
		most                         int
		slowPath, firstPath, bigPath string
	)
	for _, path := range paths {
		all, size, err := b.page(ctx, client, path)
		if err != nil {
			return err
		}
		if all[0] > first {
			first, firstPath = all[0], path
		}
		p95 := all.percentile(95)
		log.Printf("  %-70s median %5.1f ms, p95 %5.1f ms, %3d KB", path, all.percentile(50).Seconds()*1000, p95.Seconds()*1000, size/1000)
		if p95 > slowest {
			slowest, slowPath = p95, path
		}
		if size > most {
			most, bigPath = size, path
		}
	}
	t.noteTime(fmt.Sprintf("Slowest of %d %s, p95", len(paths), what), slowest, "`"+slowPath+"`")
	t.note(fmt.Sprintf("Slowest first fetch of those %s", what), "%d ms, `%s`", first.Milliseconds(), firstPath)
	t.note(fmt.Sprintf("Largest of %d %s, uncompressed", len(paths), what), "%d KB, `%s`", most/1000, bigPath)
	return nil
}
