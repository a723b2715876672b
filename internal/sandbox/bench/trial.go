package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os/exec"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/sandbox"
)

// trial measures at one size.
type trial struct {
	*table
	company
	box     *sandbox.Sandbox
	scratch string
	// last is set at the largest size, the only one at which history is filled.
	last bool
}

func (t *trial) run(ctx context.Context, programs sandbox.Programs, dir string) (err error) {
	if t.box, err = sandbox.Start(ctx, programs, dir); err != nil {
		return err
	}
	defer t.box.Stop()
	if err := t.fill(ctx, dir); err != nil {
		return err
	}
	if *pause {
		log.Print("ready, with KUBECONFIG=", t.box.Kubeconfig())
		return t.churn(ctx)
	}
	for _, step := range []func(context.Context) error{t.measureLoading, t.measureKubectl, t.measureUse, t.measureHistory} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// download fetches what Berth reads, as cheaply as the API server can send it, and throws it away.
func (t *trial) download(ctx context.Context) (took time.Duration, err error) {
	config := rest.CopyConfig(t.box.Config)
	config.DisableCompression = true
	client, err := rest.HTTPClientFor(config)
	began := time.Now()
	for _, path := range []string{
		"api/v1/nodes", "api/v1/pods", "apis/karpenter.sh/v1/nodeclaims", "apis/policy/v1/poddisruptionbudgets",
		"apis/apps/v1/deployments", "apis/apps/v1/replicasets", "apis/apps/v1/statefulsets",
	} {
		if err == nil {
			err = get(ctx, client, config.Host+"/"+path+"?resourceVersion=0", io.Discard, "Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
		}
	}
	return time.Since(began), err
}

// samples is more than one, since the API server's own garbage collection takes both cores for seconds when it falls due.
const samples = 3

func (t *trial) measureLoading(ctx context.Context) error {
	// The first that works has waited for the API server's caches.
	if err := await(ctx, func() bool { _, err := t.download(ctx); return err == nil }); err != nil {
		return err
	}
	var downloads timings
	for range samples {
		took, err := t.download(ctx)
		if downloads = append(downloads, took); err != nil {
			return err
		}
	}
	bare := downloads.percentile(50)
	t.note("Size of a pod as protobuf", "%.1f KB", float64(t.replica(0, 0).Size())/1000)
	t.note("Bare download, median of 3", "%.2f s", bare.Seconds())

	var servers []berth
	defer func() {
		for _, b := range servers {
			b.Stop()
		}
	}()
	ways := []string{"streaming lists", "plain lists"}
	for i, way := range ways {
		b, took, err := t.starts(ctx, i == 0)
		if err != nil {
			return err
		}
		servers = append(servers, b)
		median := took.percentile(50)
		t.noteTime("Start to ready, "+way+", median of 3", median,
			fmt.Sprintf("%.1f times the download; slowest %.2f s", median.Seconds()/bare.Seconds(), took.percentile(100).Seconds()))
	}
	// A pod that comes while the API server is down can reach them only through a new list.
	before, extra := servers[0].pods(ctx), t.replica(0, 0)
	extra.Name += fmt.Sprint("-", time.Now().Unix())
	t.box.KillAPIServer()
	if err := errors.Join(store(ctx, t.box, slices.Values([]runtime.Object{extra})), t.box.StartAPIServer(ctx)); err != nil {
		return err
	}
	for i, b := range servers {
		if err := await(ctx, func() bool { return b.pods(ctx) > before }); err != nil {
			return err
		}
		b.Stop()
		t.noteMemory("Peak memory through a start and a relist, "+ways[i], b.PeakMemory())
	}
	return nil
}

// starts times a few, each with a new data folder, and leaves the last one running.
func (t *trial) starts(ctx context.Context, streaming bool) (last berth, all timings, err error) {
	for {
		var took time.Duration
		last, took, err = t.serve(ctx, fmt.Sprint("loading-", streaming, "-", len(all)), fmt.Sprint("KUBE_FEATURE_WatchListClient=", streaming))
		if all = append(all, took); err != nil || len(all) == samples {
			return last, all, err
		}
		last.Stop()
	}
}

func (t *trial) measureKubectl(ctx context.Context) error {
	const row = "`kubectl get pods -A`"
	if _, err := exec.LookPath("kubectl"); err != nil || !*kubectl {
		t.note(row, "not measured")
		return nil //nolint:nilerr // The table says so.
	}
	cmd, began := exec.CommandContext(ctx, "kubectl", "--kubeconfig", t.box.Kubeconfig(), "--cache-dir", t.scratch, "get", "pods", "-A"), time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("kubectl: %w", err)
	}
	t.note(row, "%.1f s, %d MB", time.Since(began).Seconds(), sandbox.PeakMemory(cmd.ProcessState)/1e6)
	return nil
}
