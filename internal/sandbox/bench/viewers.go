package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// measureViewers has 200 people keep pages open as a browser does, and times each one's sight of five edits of the pools' limits.
func (t *trial) measureViewers(ctx context.Context, b berth) error {
	const viewers, edits = 200, 5
	client, err := b.browser(ctx, "viewer", "viewer")
	if err != nil {
		return err
	}
	pollEvery, err := pollInterval(ctx, client, b.URL)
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
			for time.Sleep(rand.N(pollEvery)); open.Err() == nil; time.Sleep(pollEvery) {
				var html bytes.Buffer
				err := get(open, viewer, b.URL+path, &html, "HX-Request", "true", "HX-Trigger", "live")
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
	watching.Wait()
	if errors.Join(err, busyErr, failure) != nil {
		return errors.Join(err, busyErr, failure)
	}
	t.note("Cluster change to screen, 200 viewers: median, slowest", "%.2f s, %.2f s", delays.percentile(50).Seconds(), delays.percentile(100).Seconds())
	t.note("Requests to the API server in 5 s: no viewers, 200", "%d, %d", quiet, busy)
	return nil
}

var trigger = regexp.MustCompile(`hx-trigger="every (\w+)"`)

// pollInterval is what a page tells the browser.
func pollInterval(ctx context.Context, client *http.Client, url string) (time.Duration, error) {
	var html strings.Builder
	if err := get(ctx, client, url, &html); err != nil {
		return 0, err
	}
	match := trigger.FindStringSubmatch(html.String())
	if match == nil {
		return 0, fmt.Errorf("%s does not refresh itself", url)
	}
	return time.ParseDuration(match[1])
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
