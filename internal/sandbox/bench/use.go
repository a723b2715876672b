package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fixture"
	"github.com/berth-dev/berth/views"
)

var pages = []string{
	"/", "/pools/pool-0", "/pools/pool-1", "/pools/pool-1/edit", "/autoscaler", "/autoscaler/edit", "/zones",
	"/zones/layout?namespace=team-0&workload=Deployment/service-0", "/runtime-classes", "/fleet", "/fleet/compare", "/inbox", "/changes", "/changes/1",
	"/search?q=service-42", "/workloads?sort=-cpu", "/workloads/team-0/Deployment/service-0", "/pods?sort=-restarts", "/pending", "/nodes", "/nodes/" + nodeName(0),
}

func propose(kind, name, spec string) api.PlanRequest {
	return api.PlanRequest{Documents: []document.Document{document.New(document.Ref{Kind: kind, Name: name}, fixture.YAML(spec))}}
}

func because(request api.PlanRequest, reason string) api.ApplyRequest {
	return api.ApplyRequest{PlanRequest: request, Reason: reason, AcknowledgeWarnings: true}
}

// measureUse is of one server, while 200 pods change a second.
func (t *trial) measureUse(ctx context.Context) (err error) {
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
	b.Stop()
	t.note("Peak memory through plans, pages and viewers", "%d MB", b.PeakMemory()/1e6)
	return nil
}

func (t *trial) measurePlans(ctx context.Context, b berth) error {
	for _, c := range []struct {
		row     string
		request api.PlanRequest
	}{
		{"Plan that replaces a tenth of the nodes, median of 5", propose("PoolOverride", "o", fmt.Sprintf("{pool: pool-0, labels: {roll: r%d}}", rand.Int32()))},
		{"Plan for an autoscaler profile, median of 5", propose("AutoscalerProfile", "p", "settings: {scale-down-utilization-threshold: 0.6}")},
	} {
		var all timings
		for len(all) < 5 {
			began := time.Now()
			p, err := b.Plan(ctx, c.request)
			if all = append(all, time.Since(began)); err != nil || p.Blocked() {
				return errors.Join(err, fmt.Errorf("%s: %+v", c.row, p.Findings()))
			}
			if impact := p.Targets[0].Impact; len(all) == 5 {
				t.note(c.row, "%.2f s, naming %d nodes", all.percentile(50).Seconds(), len(impact.NodesReplaced)+len(impact.ScaleDownCandidates))
			}
		}
	}
	return nil
}

// measurePages has pool-0 in the middle of a rollout, which is when its pages have the most to explain.
func (t *trial) measurePages(ctx context.Context, b berth) error {
	if _, err := b.Apply(ctx, because(propose("PoolOverride", "o", fmt.Sprintf("{pool: pool-0, labels: {roll: r%d}}", rand.Int32())), "Roll")); err != nil {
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
		slowest           time.Duration
		most              int
		slowPath, bigPath string
	)
	for _, path := range paths {
		p95, size, err := b.page(ctx, client, path)
		if err != nil {
			return err
		}
		log.Printf("  %-70s %5.1f ms %4d KB", path, p95.Seconds()*1000, size/1000)
		if p95 > slowest {
			slowest, slowPath = p95, path
		}
		if size > most {
			most, bigPath = size, path
		}
	}
	t.note(fmt.Sprintf("Slowest of %d %s, p95", len(paths), what), "%d ms, `%s`", slowest.Milliseconds(), slowPath)
	t.note(fmt.Sprintf("Largest of %d %s, uncompressed", len(paths), what), "%d KB, `%s`", most/1000, bigPath)
	return nil
}

// measureViewers has 200 people keep pages open as a browser does, and times each one's sight of five edits of the pools' limits.
func (t *trial) measureViewers(ctx context.Context, b berth) error {
	const viewers, edits = 200, 5
	client, err := b.browser(ctx, "viewer", "viewer")
	if err != nil {
		return err
	}
	var (
		mu       sync.Mutex
		marker   = "none"
		since    time.Time
		delays   timings
		failure  error
		watching sync.WaitGroup
	)
	quiet, err := t.apiRequestsIn(ctx, 5*time.Second)
	open, closeAll := context.WithCancel(ctx)
	defer watching.Wait()
	defer closeAll()
	for n := range viewers {
		watching.Go(func() {
			viewer, path, seen := &http.Client{Jar: client.Jar, Transport: &http.Transport{}}, []string{"/", "/pools/pool-1"}[n%2], "none"
			for time.Sleep(rand.N(views.LiveEvery)); open.Err() == nil; time.Sleep(views.LiveEvery) {
				var html bytes.Buffer
				err := get(open, viewer, b.URL+path, &html, "HX-Request", "true", "HX-Trigger", views.LiveFragment)
				mu.Lock()
				if open.Err() == nil && err != nil {
					failure = err
				} else if seen != marker && bytes.Contains(html.Bytes(), []byte(marker)) {
					seen, delays = marker, append(delays, time.Since(since))
				}
				mu.Unlock()
			}
		})
	}
	busy, busyErr := t.apiRequestsIn(ctx, 5*time.Second)
	for edit := 1; edit <= edits && err == nil; edit++ {
		limit := 100_000 + rand.IntN(800_000)
		mu.Lock()
		marker, since = fmt.Sprint("of ", limit, " vCPU"), time.Now()
		mu.Unlock()
		patch := fmt.Sprintf(`{"spec":{"limits":{"cpu":%d}}}`, limit)
		err = errors.Join(
			t.box.Client.RESTClient().Patch("application/merge-patch+json").AbsPath("/apis/karpenter.sh/v1/nodepools/pool-1").Body([]byte(patch)).Do(ctx).Error(),
			await(ctx, func() bool {
				mu.Lock()
				defer mu.Unlock()
				return len(delays) == edit*viewers || failure != nil
			}))
	}
	closeAll()
	if watching.Wait(); errors.Join(err, busyErr, failure) != nil {
		return errors.Join(err, busyErr, failure)
	}
	t.note("Cluster change to screen, 200 viewers: median, slowest", "%.2f s, %.2f s", delays.percentile(50).Seconds(), delays.percentile(100).Seconds())
	t.note("Requests to the API server in 5 s: no viewers, 200", "%d, %d", quiet, busy)
	return nil
}

var requestCount = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:pods|nodes|nodepools|nodeclaims|deployments)".*\} (\S+)$`)

// apiRequestsIn counts those for the resources that the pages show.
func (t *trial) apiRequestsIn(ctx context.Context, period time.Duration) (int, error) {
	var totals [2]float64
	for i := range totals {
		time.Sleep(time.Duration(i) * period)
		metrics, err := t.box.Client.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
		if err != nil {
			return 0, err
		}
		for _, match := range requestCount.FindAllStringSubmatch(string(metrics), -1) {
			count, _ := strconv.ParseFloat(strings.TrimSpace(match[1]), 64) // Prometheus wrote it.
			totals[i] += count
		}
	}
	return int(totals[1] - totals[0]), nil
}
