package views

import (
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/lists"
)

// NavSection is a link of the side bar, or a tab.
type NavSection struct{ Name, Path string }

type navGroup struct {
	title    string
	sections []NavSection
}

var overview = NavSection{"Overview", "/"}

// navGroups are about one cluster, but for the last.
var navGroups = []navGroup{
	{"Watch", []NavSection{overview, {"Timeline", "/timeline"}, {"Pending", "/pending"}, {"Workloads", "/workloads"}, {"Nodes", "/nodes"}, {"Cost", "/cost"}}},
	{"Configure", []NavSection{{"Pools", "/pools"}, {"Autoscaler", "/autoscaler"}, {"Zones", "/zones"}, {"Runtime classes", "/runtime-classes"}}},
	{"Plan", []NavSection{{"Savings", "/savings"}, {"What if", "/what-if"}, {"Preview manifests", "/preview"}}},
	{"All clusters", []NavSection{{"Fleet", "/fleet"}, {"Inbox", "/inbox"}, {"History", "/changes"}, {"Audit", "/audit"}, {"Admin", "/admin"}}},
}

// strays are the pages whose path does not start with their section's.
var strays = map[string]string{
	"/settings": "/fleet", "/import": "/fleet", "/pods": "/workloads", "/removals": "/nodes", "/upgrade": "/what-if",
	"/new-pool": "/pools", "/freeze": "/pools", "/hold": "/pools", "/release": "/pools",
}

// sectionOf is the overview for a page that is in none.
func sectionOf(path string) NavSection {
	for _, group := range navGroups {
		for _, s := range group.sections {
			if s != overview && strings.HasPrefix(path, s.Path) || strays[path] == s.Path {
				return s
			}
		}
	}
	return overview
}

func (f Frame) isAt(s NavSection) bool {
	return s == sectionOf(f.URL.Path) && (s != overview || f.URL.Path == "/")
}

func (f Frame) offers(s NavSection) bool {
	switch s.Path {
	case "/timeline", "/inbox", "/changes":
		return !f.Local
	case "/audit":
		return f.Actor.CanAudit()
	case "/admin":
		return f.Actor.Role == auth.Admin
	default:
		return true
	}
}

// servedCluster is the default one where the address names a cluster that is not there.
func (f Frame) servedCluster() string {
	if len(f.Clusters) == 0 || slices.ContainsFunc(f.Clusters, func(c Option) bool { return c.Value == f.Cluster }) {
		return f.Cluster
	}
	return f.Clusters[0].Value
}

// sameIn is this page in another cluster, with its filters. What only one cluster can have leads to its list instead.
func (f Frame) sameIn(cluster string) string {
	if f.Posted || strings.HasPrefix(f.URL.Path, "/nodes/") {
		return In(cluster, sectionOf(f.URL.Path).Path)
	}
	query := f.URL.Query()
	for _, name := range []string{"page", "before", "node"} {
		query.Del(name)
	}
	query.Set("cluster", cluster)
	return f.URL.EscapedPath() + "?" + query.Encode()
}

// mostClustersInSight is how many the side bar shows without scrolling.
const mostClustersInSight = 5

// clustersToList puts the current one first if it would be out of sight.
func (f Frame) clustersToList() []Option {
	current := func(c Option) bool { return c.Value == f.Cluster }
	if slices.IndexFunc(f.Clusters, current) < mostClustersInSight {
		return f.Clusters
	}
	return append(lists.Filter(f.Clusters, current), slices.DeleteFunc(slices.Clone(f.Clusters), current)...)
}
