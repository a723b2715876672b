// Package views renders Berth's pages: typed values in, HTML out, and no I/O.
package views

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Frame is what every page knows about its request.
type Frame struct {
	Actor    auth.Actor // zero when signed out
	CSRF     string
	Cluster  string
	Clusters []Option // with their display names
	URL      *url.URL
	Posted   bool
	// Local is set under `berth ui`, which has one person and no accounts.
	Local bool
	Now   time.Time // in the reader's time zone
}

type frameKey struct{}

// WithFrame returns the context to render in.
func WithFrame(ctx context.Context, f Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, f)
}

func FrameOf(ctx context.Context) Frame {
	f, _ := ctx.Value(frameKey{}).(Frame)
	return f
}

// LiveFragment names the part of a page that refreshes by itself.
const LiveFragment = "live"

// LiveEvery is the pause between two refreshes of it.
const LiveEvery = 500 * time.Millisecond

// CSRFField is the form field that carries the CSRF token.
const CSRFField = "csrf"

// In returns a path's URL for a cluster. Context names hold ':' and '/', so the cluster is never part of the path.
func In(cluster, path string, query ...string) string {
	values := url.Values{"cluster": {cluster}}
	for i := 0; i+1 < len(query); i += 2 {
		values.Add(query[i], query[i+1])
	}
	return path + "?" + values.Encode()
}

// PoolPath is a pool's page.
func PoolPath(name string) string { return "/pools/" + url.PathEscape(name) }

// ChangePath is a change's page.
func ChangePath(id int64) string { return "/changes/" + strconv.FormatInt(id, 10) }

func DocumentPath(ref document.Ref, verb string) string {
	return "/documents/" + url.PathEscape(ref.Kind) + "/" + url.PathEscape(ref.Name) + "/" + verb
}

func ClusterTitle(ctx context.Context, name string) string {
	return cmp.Or(lists.Find(FrameOf(ctx).Clusters, func(cluster Option) bool { return cluster.Value == name }).Label, name)
}

func Serves(ctx context.Context, name string) bool {
	return slices.ContainsFunc(FrameOf(ctx).Clusters, func(cluster Option) bool { return cluster.Value == name })
}

func clusterTitles(ctx context.Context, names []string) []string {
	return lists.Map(names, func(name string) string { return ClusterTitle(ctx, name) })
}

func Here(ctx context.Context, path string, query ...string) string {
	return In(FrameOf(ctx).Cluster, path, query...)
}

// WithQuery returns the current URL with one parameter changed, and back on its first page.
func WithQuery(ctx context.Context, name, value string) string {
	current := FrameOf(ctx).URL
	query := current.Query()
	query.Del("page")
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return current.EscapedPath() + "?" + query.Encode()
}

// WithPath returns another path with the current query.
func WithPath(ctx context.Context, path string) string { return path + "?" + FrameOf(ctx).URL.RawQuery }

// WorkloadPath is a workload's page.
func WorkloadPath(ref snapshot.WorkloadRef) string {
	return "/workloads/" + url.PathEscape(ref.Namespace) + "/" + url.PathEscape(ref.Kind) + "/" + url.PathEscape(ref.Name)
}

func NodePath(name string) string { return "/nodes/" + url.PathEscape(name) }

func Asked(ctx context.Context, name string) string { return FrameOf(ctx).URL.Query().Get(name) }
