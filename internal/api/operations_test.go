package api_test

import (
	"net/http"
	"reflect"
	"slices"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/live/workload"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/savings"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/snapshot"
)

// route is one operation of the API, as its OpenAPI document tells of it.
type route struct {
	id, route, summary string
	// role is who may call it, beside admins; empty for every role.
	role    auth.Role
	query   []parameter
	request reflect.Type
	reply   reflect.Type
	// statuses are those of success; 200 if there are none.
	statuses []int
	// streams are the media types of a reply that is not one JSON value. reply is then of each line.
	streams []string
}

func of[T any]() reflect.Type { return reflect.TypeFor[T]() }

func query(name, description string) parameter {
	return parameter{Name: name, In: "query", Description: description}
}

var (
	cluster = []parameter{query("cluster", "The cluster's context; by default the first.")}
	paging  = []parameter{query("after", "The `next` of the page before."), query("limit", "200 at most, which is the default.")}
	period  = []parameter{query("from", "The first day, in UTC: 2027-01-31."), query("to", "The last day.")}
	filter  = append([]parameter{
		query("in", "A cluster."), query("object", "An object or document: NodePool/default."), query("field", "A field: limits.cpu."),
		query("person", "Who made or approved it."), query("outcome", "A status, or broke-glass."), query("q", "Words in its reason."),
	}, period...)
	numbered   = query("page", "From 1.")
	older      = query("before", "The `next` of the page before.")
	namespace  = query("namespace", "Only this namespace.")
	ofWorkload = query("workload", "Only this one: namespace/Kind/name.")
	named      = query("q", "Part of a name, or of namespace/name.")
	unpriced   = query("state", "unpriced: only those that have a node without a price, or a pod on one.")
	located    = []parameter{query("pool", "Only this pool; - for none."), query("zone", "Only this zone; - for none.")}
	nodeFilter = append([]parameter{
		cluster[0], named, query("state", "ready, launching, not-ready, cordoned, drifted or draining."), query("capacity", "spot, on-demand or reserved."),
	}, located...)
	span = []parameter{
		cluster[0], query("pool", "Only this pool."), ofWorkload,
		query("range", "1h, 6h, 24h, 7d or 30d. By default the shortest that has every sample, up to 24h."),
		query("from", "The start, in place of a range: 2027-01-31T22:00:00Z."), query("to", "The end; by default now."),
	}
	subject = []parameter{
		query("namespace", "Of the workload or database."), query("workload", "Kind/name."), query("database", "A KubeBlocks Cluster."),
		query("component", "Of the database."), query("sharding", "In place of a component."),
	}
)

func sortedBy(columns string) parameter {
	return query("sort", "name, "+columns+"; after a minus for descending order.")
}

func steering(id, verb, summary string) route {
	return route{id: id, route: "POST /changes/{id}/" + verb, summary: summary, role: auth.Editor, request: of[api.SteerRequest](), reply: of[history.Change]()}
}

var routes = []route{
	{id: "getOpenAPI", route: "GET /openapi.json", summary: "This document. It needs no token", reply: of[map[string]any]()},
	{id: "getIdentity", route: "GET /me", summary: "Whom the token stands for", reply: of[api.Identity]()},

	{id: "listClusters", route: "GET /clusters", summary: "Each cluster's health, pools, settings, drift and pending differences", reply: of[[]api.Cluster]()},
	{id: "getPool", route: "GET /pools/{name}", summary: "A pool's settings, with their origins", query: cluster, reply: of[api.PoolDetail]()},
	{
		id: "listStandings", route: "GET /pools/{name}/nodes", summary: "Why each node of a pool is still there",
		query: slices.Concat(cluster, paging), reply: of[api.Page[api.Standing]](),
	},
	{
		id: "getAutoscaler", route: "GET /autoscaler", summary: "The autoscaler's settings, groups and verdicts",
		query: append(cluster, query("deployment", "namespace/name, where there are several.")), reply: of[api.Autoscaler](),
	},
	{
		id: "listTallies", route: "GET /zones", summary: "The pods of each workload and database by zone",
		query: slices.Concat(cluster, paging), reply: of[api.Page[api.Tally]](),
	},
	{id: "getLayout", route: "GET /zones/layout", summary: "Where replicas and volumes are", query: slices.Concat(cluster, subject), reply: of[api.Layout]()},
	{
		id: "listRuntimeClasses", route: "GET /runtime-classes", summary: "Runtime classes and their users",
		query: slices.Concat(cluster, paging), reply: of[api.Page[api.RuntimeClass]](),
	},

	{id: "search", route: "GET /search", summary: "Find a workload, pod or node in any cluster", query: append(cluster, named), reply: of[inventory.Results]()},
	{
		id: "listWorkloads", route: "GET /workloads", summary: "Workloads of every kind, and bare pods", reply: of[inventory.List[snapshot.Tally]](),
		query: append(cluster, named, namespace, query("kind", "Only this kind."), query("state", "ready, pending or not-ready."),
			sortedBy("pods, pending, spot, restarts, cpu or memory"), numbered),
	},
	{
		id: "getWorkload", route: "GET /workloads/{namespace}/{kind}/{name}", summary: "Where a workload runs, what will move it, and what has",
		query: append(cluster, older), reply: of[workload.Report](),
	},
	{
		id: "listPods", route: "GET /pods", summary: "The pods that have not finished", reply: of[inventory.List[inventory.Pod]](),
		query: slices.Concat(cluster, located, []parameter{
			named, namespace, ofWorkload, query("node", "Only this node."), query("state", "ready, pending, not-ready, crashing or terminating."),
			sortedBy("node, restarts, cpu or age"), numbered,
		}),
	},
	{
		id: "explainPending", route: "GET /pending", summary: "The Pending pods by cause, with each pool's verdict",
		query: append(cluster, namespace, ofWorkload, query("cause", "Only this cause."), numbered), reply: of[pending.Report](),
	},
	{
		id: "listNodes", route: "GET /nodes", summary: "The nodes", reply: of[inventory.List[inventory.Node]](),
		query: slices.Concat(nodeFilter, []parameter{sortedBy("pool, zone, pods, cpu, memory, cost or age"), numbered}),
	},
	{id: "getUpgradeReadiness", route: "GET /upgrade", summary: "What replacing every node would meet", query: cluster, reply: of[whatif.Readiness]()},
	{id: "findSavings", route: "GET /savings", summary: "The edits that lower the price, the largest first", query: cluster, reply: of[savings.Report]()},
	{id: "getNode", route: "GET /nodes/{name}", summary: "A node, or why it went", query: cluster, reply: of[api.NodeDetail]()},
	{id: "mapNodes", route: "GET /node-map", summary: "The nodes by pool, zone and requests", query: nodeFilter, reply: of[inventory.Map]()},
	{
		id: "listRemovals", route: "GET /removals", summary: "The nodes removed in the last 30 days, and why",
		query: append(cluster, query("cause", "drift, consolidation, emptiness, expiry, interruption, cluster-autoscaler or unknown."),
			located[0], query("node", "Only this node."), ofWorkload, older),
		reply: of[removal.History](),
	},

	{
		id: "getTimeline", route: "GET /timeline", summary: "Nodes, requests, Pending pods and cost over time, with counts of events and the gaps",
		query: span, reply: of[timeline.Chart](),
	},
	{
		id: "listTimelineEvents", route: "GET /timeline/events", summary: "The events of a span, the newest first", reply: of[timeline.Events](),
		query: slices.Concat(span, []parameter{
			query("kind", "change, scaling, launch-failure, launch or removal."), query("cause", "Only the removals with this cause."), older,
		}),
	},
	{id: "getCost", route: "GET /cost", summary: "What a cluster's nodes cost now, at list prices of compute", query: cluster, reply: of[cost.Summary]()},
	{
		id: "listPoolCosts", route: "GET /cost/pools", summary: "The cost of each pool and node group, the largest first", reply: of[inventory.List[cost.Group]](),
		query: append(cluster, named, query("kind", "pool, group or other."), unpriced, sortedBy("nodes, idle or cost"), numbered),
	},
	{
		id: "listNamespaceCosts", route: "GET /cost/namespaces", summary: "The cost of each namespace's requests, the largest first",
		query: append(cluster, named, namespace, unpriced, sortedBy("pods, cpu, memory or cost"), numbered), reply: of[inventory.List[cost.Namespace]](),
	},
	{
		id: "listWorkloadCosts", route: "GET /cost/workloads", summary: "The cost of each workload's requests, the largest first",
		query: append(cluster, named, namespace, query("kind", "Only this kind."), unpriced, sortedBy("pods, cpu, memory or cost"), numbered),
		reply: of[inventory.List[cost.Workload]](),
	},
	{id: "exportCost", route: "GET /cost/export", summary: "A cluster's costs as a file", query: cluster, reply: of[string](), streams: []string{"text/csv"}},
	{id: "getFleetCost", route: "GET /fleet/cost", summary: "What each cluster costs, and all together", reply: of[cost.Fleet]()},
	{id: "exportFleetCost", route: "GET /fleet/cost/export", summary: "Every cluster's costs as one file", reply: of[string](), streams: []string{"text/csv"}},

	{id: "listDocuments", route: "GET /documents", summary: "The documents that a cluster has", query: cluster, reply: of[[]document.Document]()},
	{id: "exportDocuments", route: "GET /documents/export", summary: "The latest revision of every document", reply: of[document.Bundle]()},
	{id: "import", route: "POST /imports", summary: "Make documents of another tool's settings", request: of[api.ImportRequest](), reply: of[importer.Result]()},
	{
		id: "plan", route: "POST /plans", summary: "Plan a change. A plan with errors is an answer too",
		query: []parameter{
			query("as", "`viewer` gives the plan that a viewer would get, to pass on to others."),
			query("forecast", "`false` gives the plan at once, without its forecast."),
		},
		request: of[api.PlanRequest](), reply: of[plan.Plan](),
	},
	{
		id: "apply", route: "POST /changes", summary: "Make or export a change. With nothing to do, the status is 200 and the id 0", role: auth.Editor,
		query:   []parameter{{Name: api.KeyHeader, In: "header", Description: "A repeat with the same key and body returns the first one's change."}},
		request: of[api.ApplyRequest](), reply: of[history.Change](), statuses: []int{http.StatusOK, http.StatusCreated},
	},
	{
		id: "listChanges", route: "GET /changes", summary: "History, newest first",
		query: append(filter, query("before", "The `next` of the page before."), paging[1]), reply: of[api.History](),
	},
	{id: "getChange", route: "GET /changes/{id}", summary: "A change and its rollout", reply: of[history.Change]()},
	steering("approveChange", "approve", "Approve and apply someone else's change"),
	steering("rejectChange", "reject", "Reject a waiting change, or withdraw one's own"),
	steering("commentOnChange", "comment", "Comment on a change"),
	steering("pauseChange", "pause", "Keep the next wave from starting"),
	steering("cancelChange", "cancel", "Cancel a change's remaining waves"),
	steering("reviewGlass", "review-glass", "Sign broken glass off"),
	{id: "getInbox", route: "GET /inbox", summary: "All that waits for a person", reply: of[api.Inbox]()},
	{
		id: "getObject", route: "GET /object", summary: "An object as it was at a time",
		query: append(cluster, query("object", "NodePool/default."), query("at", "RFC 3339; by default now.")), reply: of[history.Version](),
	},

	{
		id: "exportChanges", route: "GET /changes/export", summary: "History as a file", role: auth.Auditor,
		query: append(filter, query("format", "jsonl, the default, or csv.")), reply: of[history.Change](), streams: []string{"application/jsonl", "text/csv"},
	},
	{
		id: "listAudit", route: "GET /audit", summary: "Sign-ins, denials and access changes, newest first", role: auth.Auditor,
		query: slices.Concat([]parameter{query("person", "A person or token."), query("type", "sign-ins, denials or changes.")}, period, paging),
		reply: of[api.Page[auth.Entry]](),
	},
	{
		id: "getReport", route: "GET /audit/report", summary: "Who held each role in a period, and when Berth was not watching", role: auth.Auditor,
		query: append(period, query("verify", "Any value has the whole chain checked.")), reply: of[api.Report](),
	},
	{
		id: "exportChain", route: "GET /audit/chain", summary: "Every event, exactly as it is hashed", role: auth.Auditor,
		reply: of[api.Event](), streams: []string{"application/jsonl"},
	},

	{id: "listUsers", route: "GET /users", summary: "The accounts", role: auth.Admin, query: paging, reply: of[api.Page[auth.User]]()},
	{
		id: "createUser", route: "POST /users", summary: "Make an account and its password", role: auth.Admin,
		request: of[api.UserRequest](), reply: of[api.Secret](), statuses: []int{http.StatusCreated},
	},
	{
		id: "changeUser", route: "PATCH /users/{name}", summary: "Change an account's role, or disable it", role: auth.Admin,
		request: of[api.UserPatch](), reply: of[auth.User](),
	},
	{id: "resetPassword", route: "POST /users/{name}/password", summary: "Give an account a new password", role: auth.Admin, reply: of[api.Secret]()},
	{id: "listTokens", route: "GET /tokens", summary: "The API tokens", role: auth.Admin, query: paging, reply: of[api.Page[auth.APIToken]]()},
	{
		id: "createToken", route: "POST /tokens", summary: "Make a token, with the caller's owner", role: auth.Admin,
		request: of[api.TokenRequest](), reply: of[api.Secret](), statuses: []int{http.StatusCreated},
	},
	{id: "revokeToken", route: "DELETE /tokens/{id}", summary: "Revoke a token", role: auth.Admin, statuses: []int{http.StatusNoContent}},
}
