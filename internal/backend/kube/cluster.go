// Package kube is the Kubernetes backend: it keeps a snapshot of a cluster current, and reads and patches its objects.
package kube

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Cluster is the connection to one cluster. It fails and recovers by itself.
type Cluster struct {
	name    string
	client  *kubernetes.Clientset
	dynamic *dynamic.DynamicClient
	builder *snapshot.Builder

	mu        sync.Mutex
	feeds     []*feed
	probeErr  error
	served    []string  // group versions, as of the last probe
	lastLive  time.Time // zero until everything has loaded once
	schema    snapshot.PoolSchema
	described map[string]described // by group version
}

// New prepares a connection. Nothing is sent before Run.
func New(name string, config *rest.Config) *Cluster {
	config = rest.CopyConfig(config)
	config.UserAgent = fieldManager
	config.WarningHandler = rest.NoWarnings{}
	// The default of 5 requests a second would take a minute to page through a large cluster's pods.
	config.QPS, config.Burst = 100, 200

	config.DisableCompression = config.DisableCompression || near(config)

	c := &Cluster{name: name, builder: snapshot.NewBuilder(name), described: map[string]described{}}
	client, err := httpClient(config)
	if err != nil {
		return unusable(name, err)
	}
	c.dynamic, err = dynamic.NewForConfigAndClient(config, client)
	if err != nil {
		return unusable(name, err)
	}
	config.ContentType = runtime.ContentTypeProtobuf
	c.client, err = kubernetes.NewForConfigAndClient(config, client)
	if err != nil {
		return unusable(name, err)
	}
	core, coreErr := siftingClient(*config, client, "/api", corev1.SchemeGroupVersion)
	apps, err := siftingClient(*config, client, "/apis", appsv1.SchemeGroupVersion)
	err = errors.Join(coreErr, err)
	if err != nil {
		return unusable(name, err)
	}
	c.feeds = c.newFeeds(core, apps)
	return c
}

// near reports whether the API server is on this machine or is this pod's own, where compressing takes longer than sending.
func near(config *rest.Config) bool {
	server, _, err := rest.DefaultServerUrlFor(config)
	return err == nil && (net.ParseIP(server.Hostname()).IsLoopback() || server.Hostname() == os.Getenv("KUBERNETES_SERVICE_HOST"))
}

// siftingClient is for the groups that have the most objects.
func siftingClient(config rest.Config, client *http.Client, path string, version runtimeschema.GroupVersion) (*rest.RESTClient, error) {
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = path, &version, newSifting()
	return rest.RESTClientForConfigAndClient(&config, client)
}

func unusable(name string, err error) *Cluster {
	return &Cluster{name: name, builder: snapshot.NewBuilder(name), probeErr: err}
}

// Name is the cluster's kubeconfig context.
func (c *Cluster) Name() string { return c.name }

// Run keeps the snapshot current until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	if c.client == nil {
		return
	}
	// client-go logs every retry. What a person needs to know is in the snapshot's health.
	ctx = logr.NewContext(ctx, logr.Discard())
	var feeds sync.WaitGroup
	defer feeds.Wait()
	c.probe(ctx, sync.OnceFunc(func() {
		for _, f := range c.feeds {
			feeds.Go(func() { c.follow(ctx, f) })
		}
	}))
}

// Snapshot returns the cluster's last known state. It never waits for the cluster.
func (c *Cluster) Snapshot() *snapshot.Snapshot {
	c.mu.Lock()
	health, schema := c.health(), c.schema
	c.mu.Unlock()
	return c.builder.Snapshot(health, schema)
}

// health needs c.mu. It also notes the time whenever the cluster is found to be live.
func (c *Cluster) health() snapshot.Health {
	var health snapshot.Health
	trouble, loading := c.probeErr, false
	for _, f := range c.feeds {
		if f.dispensable() && !errors.Is(f.err, errNotServed) && (f.err != nil || !f.loaded) {
			health.Unread = append(health.Unread, f.name)
		}
		switch {
		case errors.Is(f.err, errNotServed), errors.Is(f.err, errForbidden):
			c.explainGap(f, &health)
		case f.dispensable():
			loading = loading || !f.loaded && f.err == nil
		case f.err != nil && trouble == nil:
			trouble = problemf("watch %s: %s", f.name, reasonOf(f.err))
		case !f.loaded:
			loading = true
		}
	}
	switch {
	case trouble != nil && c.lastLive.IsZero():
		health.State, health.Problem = snapshot.Failed, reasonOf(trouble)
	case trouble != nil:
		health.State, health.Problem = snapshot.Stale, reasonOf(trouble)
	case loading:
		health.State = snapshot.Loading
		for _, f := range c.feeds {
			health.Read += f.read.Load()
		}
	default:
		health.State, c.lastLive = snapshot.Live, time.Now()
	}
	health.Since = c.lastLive
	return health
}

func (c *Cluster) explainGap(f *feed, health *snapshot.Health) {
	switch {
	case f.role == optional:
	case f.role == kubeBlocks:
		health.NoKubeBlocks = c.withoutKubeBlocks(f.err)
	case f.role == needed:
		health.Blind = append(health.Blind, f.name)
	case errors.Is(f.err, errForbidden):
		health.NoKarpenter = "Berth may not read Karpenter's objects. Grant it get, list and watch on " +
			"nodepools and nodeclaims in the API group karpenter.sh."
	case slices.Contains(c.served, "karpenter.sh/v1beta1") && !slices.Contains(c.served, karpenterV1):
		health.NoKarpenter = "This cluster's Karpenter serves only karpenter.sh/v1beta1, and Berth needs karpenter.sh/v1. " +
			"Upgrade Karpenter to 1.0 or later."
	default:
		health.NoKarpenter = "Karpenter is not installed in this cluster. Install it, and its pools appear here by themselves."
	}
}

func (c *Cluster) withoutKubeBlocks(err error) string {
	switch {
	case errors.Is(err, errForbidden):
		return "Berth may not read KubeBlocks' objects. Grant it get, list and watch on clusters in the API group " + snapshot.DatabaseGroup + "."
	case slices.Contains(c.served, snapshot.DatabaseGroup+"/v1alpha1"):
		return "This cluster's KubeBlocks serves only v1alpha1, and Berth needs " + snapshot.DatabaseAPIVersion + ". Upgrade KubeBlocks to 1.0 or later."
	default:
		return "KubeBlocks is not installed in this cluster."
	}
}
