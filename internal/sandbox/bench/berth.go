package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/sandbox"
)

// berth is a running `berth serve`.
type berth struct {
	*sandbox.Process
	api.Client
	dir string
}

// serve returns once Berth has all the cluster's pods, with how long that took.
func (t *trial) serve(ctx context.Context, dir string, env ...string) (b berth, took time.Duration, err error) {
	addresses, err := sandbox.FreeAddresses(1)
	if err != nil {
		return b, 0, err
	}
	b = berth{dir: t.dataDir(dir), Client: api.Client{URL: "http://" + addresses[0], HTTP: http.DefaultClient}}
	b.Token, err = b.local("token", "create", "bench", "--role", "editor")
	if err != nil {
		return b, 0, err
	}
	cmd := exec.Command(*binary, "serve", "--listen", addresses[0], "--data-dir", b.dir, "--kubeconfig", t.box.Kubeconfig())
	cmd.Env = append(os.Environ(), env...)
	began := time.Now()
	b.Process, err = sandbox.Spawn(cmd, b.dir+".log")
	if err != nil {
		return b, 0, err
	}
	err = await(ctx, func() bool { return b.Err() != nil || get(ctx, http.DefaultClient, b.URL+"/readyz", io.Discard) == nil })
	took = time.Since(began)
	if err == nil && b.pods(ctx) < t.pods() {
		err = fmt.Errorf("ready with %d of %d pods: %s", b.pods(ctx), t.pods(), b.Output())
	}
	if err != nil {
		b.Stop()
	}
	return b, took, err
}

func (t *trial) dataDir(name string) string {
	return filepath.Join(t.scratch, fmt.Sprint(name, "-", t.nodes))
}

func await(ctx context.Context, holds func() bool) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 5*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil })
}

// pods is 0 unless the cluster is live.
func (b berth) pods(ctx context.Context) int {
	clusters, err := b.Clusters(ctx)
	if err != nil || clusters[0].State != "live" {
		return 0
	}
	return clusters[0].Pods + clusters[0].Pending
}

func (b berth) local(args ...string) (string, error) {
	out, err := exec.Command(*binary, append(args, "--data-dir", b.dir)...).Output()
	return strings.TrimSpace(string(out)), err
}

// browser is signed in to a new account.
func (b berth) browser(ctx context.Context, name, role string) (*http.Client, error) {
	if _, err := b.local("user", "create", name, "--role", role); err != nil {
		return nil, err
	}
	link, err := b.local("user", "link", name, "--url", b.URL)
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // It has no options to be wrong.
	client := &http.Client{Jar: jar, Transport: &http.Transport{DisableCompression: true}}
	return client, get(ctx, client, link, io.Discard)
}

func get(ctx context.Context, client *http.Client, url string, to io.Writer, headers ...string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return send(client, request, to)
}

// timings are durations, in any order.
type timings []time.Duration

func (all timings) percentile(p int) time.Duration {
	slices.Sort(all)
	return all[(len(all)*p+99)/100-1]
}

// page fetches one 40 times, far enough apart for the cluster to have changed.
func (b berth) page(ctx context.Context, client *http.Client, path string) (all timings, size int, err error) {
	for tick := time.Tick(100 * time.Millisecond); len(all) < 40; <-tick {
		var html bytes.Buffer
		began := time.Now()
		if err := get(ctx, client, b.URL+path, &html); err != nil {
			return nil, 0, err
		}
		all, size = append(all, time.Since(began)), max(size, html.Len())
	}
	return all, size, nil
}
