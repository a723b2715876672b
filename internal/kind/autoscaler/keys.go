// Package autoscaler is the AutoscalerProfile kind: it edits the cluster-autoscaler's settings,
// in its Deployment or in AKS, and predicts which nodes it will find unneeded.
package autoscaler

import (
	"cmp"
	"time"

	"github.com/berth-dev/berth/internal/lists"
)

// Key is one setting of a profile. The table of them drives validation, both back ends, the form and the docs.
type Key struct {
	// Name is the flag's, and the key's in an AKS profile.
	Name         string
	Group, Label string
	Help         string
	Type         Type

	upstream, aks string // defaults; aks is upstream's unless set
	// aksUnit is the only unit in which AKS takes a duration. Zero allows any one of s, m and h.
	aksUnit time.Duration
	// aksBoolean is set for the keys that AKS has as JSON booleans. It has all others as strings.
	aksBoolean bool
	// positive rules zero out.
	positive bool
	// since is the minor version that brought the flag, where that is recent enough to matter.
	since int
}

// The groups, in order.
const (
	which  = "Scale-down candidates"
	when   = "Scale-down timing"
	how    = "Draining"
	growth = "Scaling up"
	health = "Pace and safety"
)

// Groups lists them.
var Groups = []string{which, when, how, growth, health}

// The keys that have rules of their own.
const (
	threshold        = "scale-down-utilization-threshold"
	ignoreDaemonSets = "ignore-daemonsets-utilization"
	skipLocalStorage = "skip-nodes-with-local-storage"
	skipSystemPods   = "skip-nodes-with-system-pods"
	bulkDelete       = "max-empty-bulk-delete"
	gracefulSeconds  = "max-graceful-termination-sec"
	expander         = "expander"
	scanInterval     = "scan-interval"
	unneededTime     = "scale-down-unneeded-time"
	afterDelete      = "scale-down-delay-after-delete"
	unreadyPercent   = "max-total-unready-percentage"
	unreadyCount     = "ok-total-unready-count"
)

// Keys are all the settings that a profile can have.
var Keys = []Key{
	{
		Name: threshold, Group: which, Label: "Utilisation threshold", Type: Fraction, upstream: "0.5",
		Help: "A node whose CPU and memory requests are both under this share may be removed.",
	},
	{
		Name: ignoreDaemonSets, Group: which, Label: "Ignore DaemonSets", Type: Boolean, upstream: "false", aksBoolean: true,
		Help: "Leaves their requests out of a node's utilisation.",
	},
	{
		Name: skipLocalStorage, Group: which, Label: "Keep nodes with local storage", Type: Boolean, upstream: "true", aks: "false",
		Help: "A pod with a hostPath or a disk emptyDir keeps its node.",
	},
	{
		Name: skipSystemPods, Group: which, Label: "Keep nodes with system pods", Type: Boolean, upstream: "true",
		Help: "A kube-system pod without a PDB keeps its node.",
	},
	{
		Name: unneededTime, Group: when, Label: "Unneeded for", Type: Duration, upstream: "10m", aksUnit: time.Minute,
		Help: "How long a node must be a candidate before it is removed.",
	},
	{
		Name: "scale-down-unready-time", Group: when, Label: "Unneeded for, if not Ready", Type: Duration, upstream: "20m", aksUnit: time.Minute,
		Help: "How long a node that is not Ready must be a candidate before it is removed.",
	},
	{
		Name: "scale-down-delay-after-add", Group: when, Label: "Pause after adding", Type: Duration, upstream: "10m", aksUnit: time.Minute,
		Help: "No node is removed for this long after a scale-up.",
	},
	{
		Name: afterDelete, Group: when, Label: "Pause after removing", Type: Duration, upstream: "0s", aks: "10s", aksUnit: time.Second,
		Help: "No node is removed for this long after a removal.",
	},
	{
		Name: "scale-down-delay-after-failure", Group: when, Label: "Pause after a failure", Type: Duration, upstream: "3m", aksUnit: time.Minute,
		Help: "No node is removed for this long after a removal has failed.",
	},
	{
		Name: bulkDelete, Group: how, Label: "Nodes removed at once", Type: Count, upstream: "10", positive: true,
		Help: "The most empty nodes that are removed at the same time.",
	},
	{
		Name: gracefulSeconds, Group: how, Label: "Seconds for pods to end", Type: Count, upstream: "600",
		Help: "The longest grace period that a drain gives a pod.",
	},
	{
		Name: "daemonset-eviction-for-empty-nodes", Group: how, Label: "Evict DaemonSets from empty nodes", Type: Boolean,
		upstream: "false", aksBoolean: true, since: 21, Help: "Ends their pods gracefully before an empty node goes.",
	},
	{
		Name: "daemonset-eviction-for-occupied-nodes", Group: how, Label: "Evict DaemonSets from other nodes", Type: Boolean,
		upstream: "true", aksBoolean: true, since: 22, Help: "Ends their pods gracefully before a drained node goes.",
	},
	{
		Name: expander, Group: growth, Label: "Expander", Type: Expanders, upstream: "least-waste", aks: "random",
		Help: "Chooses among the groups that fit: random, least-waste, most-pods, priority and, except on AKS, least-nodes, price or grpc.",
	},
	{
		Name: "balance-similar-node-groups", Group: growth, Label: "Balance similar groups", Type: Boolean, upstream: "false",
		Help: "Keeps similar groups, such as one for each zone, the same size.",
	},
	{
		Name: "new-pod-scale-up-delay", Group: growth, Label: "Ignore new pods for", Type: Duration, upstream: "0s",
		Help: "Pending pods younger than this do not trigger a scale-up.",
	},
	{
		Name: "max-node-provision-time", Group: growth, Label: "Wait for a new node", Type: Duration, upstream: "15m",
		aksUnit: time.Minute, positive: true, Help: "After this long, the group backs off and another is tried.",
	},
	{
		Name: scanInterval, Group: health, Label: "Scan interval", Type: Duration, upstream: "10s", aksUnit: time.Second, positive: true,
		Help: "How often the cluster is evaluated.",
	},
	{
		Name: unreadyPercent, Group: health, Label: "Halt above this share unready", Type: Percent, upstream: "45",
		Help: "All scaling stops when unready nodes exceed both this and the count.",
	},
	{
		Name: unreadyCount, Group: health, Label: "Halt above this many unready", Type: Count, upstream: "3",
		Help: "All scaling stops when unready nodes exceed both this and the share.",
	},
}

// KeyNames are theirs, in order.
var KeyNames = lists.Map(Keys, func(k Key) string { return k.Name })

func keyNamed(name string) (Key, bool) {
	key := lists.Find(Keys, func(k Key) bool { return k.Name == name })
	return key, key.Name != ""
}

// AKSDefault is what AKS gives a key that was never set.
func (k Key) AKSDefault() string { return cmp.Or(k.aks, k.upstream) }

// Default is the cluster-autoscaler's own. It is empty if it depends on a version that is not known.
func (k Key) Default(v Version) string {
	switch {
	case k.Name != expander || v.AtLeast(33):
		return k.upstream
	case v.Known():
		return "random"
	default:
		return ""
	}
}

// Preset is a starting point for a profile.
type Preset struct {
	Name, Purpose string
	Settings      Settings
}

// Presets are valid on AKS too, and unlike Azure's own they leave the halt on unready nodes alone.
var Presets = []Preset{
	{"cost-saving", "Removes underused nodes quickly.", Settings{
		threshold: "0.65", ignoreDaemonSets: "true", expander: "least-waste",
		"scale-down-unneeded-time": "3m", "scale-down-unready-time": "5m", "scale-down-delay-after-add": "2m", "scale-down-delay-after-failure": "1m",
	}},
	{"bursty", "Keeps nodes through short quiet periods, then removes many empty ones at once.", Settings{
		scanInterval: "20s", bulkDelete: "100", "scale-down-unneeded-time": "5m", "scale-down-unready-time": "5m",
		"scale-down-delay-after-add": "10m", "scale-down-delay-after-failure": "1m",
	}},
	{"cautious", "Removes only nearly idle nodes, slowly, and one at a time.", Settings{
		threshold: "0.3", skipLocalStorage: "true", skipSystemPods: "true", bulkDelete: "1",
		"scale-down-unneeded-time": "30m", "scale-down-delay-after-add": "30m", afterDelete: "120s",
	}},
}
