package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// listing is a way to get a cluster's objects.
type listing string

const (
	bare      listing = "a bare download"
	streaming listing = "streaming lists"
	plain     listing = "plain lists"
)

var berthsListings = []listing{streaming, plain}

// measureStarts takes the sizes in turns: a shared machine's speed drifts over minutes, which would pass for growth.
func measureStarts(ctx context.Context, trials []*trial) error {
	const rounds = 5
	type key struct {
		*trial
		listing
	}
	all := map[key]timings{}
	for round := range rounds {
		log.Printf("timing starts, round %d of %d", round+1, rounds)
		for _, way := range []listing{bare, streaming, plain} {
			for _, t := range trials {
				took, err := t.load(ctx, way, round)
				all[key{t, way}] = append(all[key{t, way}], took)
				if err != nil {
					return fmt.Errorf("at %d nodes, with %s: %w", t.nodes, way, err)
				}
			}
		}
	}
	for _, t := range trials {
		download := all[key{t, bare}].percentile(50).Seconds()
		t.note("Size of a pod as protobuf", "%.1f KB", float64(t.replica(0, 0).Size())/1000)
		t.note(fmt.Sprint("Bare download, median of ", rounds), "%.2f s", download)
		for _, way := range berthsListings {
			took := all[key{t, way}]
			t.noteTime(fmt.Sprintf("Start to ready, %s, median of %d", way, rounds), took.percentile(50),
				fmt.Sprintf("%.1f times the download; slowest %.2f s", took.percentile(50).Seconds()/download, took.percentile(100).Seconds()))
		}
	}
	return nil
}

func (t *trial) load(ctx context.Context, way listing, round int) (time.Duration, error) {
	// The API server collects its garbage first. That takes both cores for seconds, and would fall into one sample in three.
	if err := t.box.Client.RESTClient().Get().AbsPath("/debug/pprof/heap").Param("gc", "1").Do(ctx).Error(); err != nil {
		return 0, err
	}
	if way == bare {
		return t.download(ctx)
	}
	b, took, err := t.serveWith(ctx, way, fmt.Sprint("start-", round))
	if err == nil {
		b.Stop()
	}
	return took, err
}

func (t *trial) serveWith(ctx context.Context, way listing, dir string) (berth, time.Duration, error) {
	return t.serve(ctx, fmt.Sprint(dir, "-", way == streaming), fmt.Sprint("KUBE_FEATURE_WatchListClient=", way == streaming))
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

func (t *trial) measureRelist(ctx context.Context) error {
	var servers []berth
	defer func() {
		for _, b := range servers {
			b.Stop()
		}
	}()
	for _, way := range berthsListings {
		b, _, err := t.serveWith(ctx, way, "relist")
		if err != nil {
			return err
		}
		servers = append(servers, b)
	}
	// A pod that comes while the API server is down can reach them only through a new list.
	before, extra := servers[0].pods(ctx), t.replica(0, 0)
	extra.Name += fmt.Sprint("-", time.Now().Unix())
	t.box.KillAPIServer()
	if err := errors.Join(putInEtcd(ctx, t.box, slices.Values([]runtime.Object{extra})), t.box.StartAPIServer(ctx)); err != nil {
		return err
	}
	for i, b := range servers {
		if err := await(ctx, func() bool { return b.pods(ctx) > before }); err != nil {
			return err
		}
		t.noteMemory("Peak memory through a start and a relist, "+string(berthsListings[i]), b.StopForPeak())
	}
	return nil
}
