// Package zone is the kind ZoneTemplates: it places the replicas of a KubeBlocks database, a StatefulSet or a
// Deployment by zone, and says what that does to their pods and volumes. "Rule n" is as docs/zones.md numbers them.
package zone

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// KindName is the value of `kind` in its documents.
const KindName = "ZoneTemplates"

// Spec is sparse: what it leaves out stays as the cluster has it.
type Spec struct {
	document.Target
	plan.Subject
	Replicas          *int32   `json:"replicas,omitempty"`
	SingleZone        bool     `json:"singleZone,omitempty"`
	AvailabilityZones []string `json:"availabilityZones,omitempty"`
	// AntiAffinity keeps replicas off each other's nodes.
	AntiAffinity Strictness `json:"antiAffinity,omitempty"`
	// ZoneSpread is Soft, if it is left out, as long as AntiAffinity is on.
	ZoneSpread Strictness `json:"zoneSpread,omitempty"`
	// Templates replace the component's list. An empty list removes them all; none leaves them alone.
	Templates []Template `json:"templates,omitzero"`
}

// Strictness says how hard the scheduler holds to a rule.
type Strictness string

// The strictnesses.
const (
	Hard     Strictness = "Hard"
	Soft     Strictness = "Soft"
	Disabled Strictness = "Disabled"
)

// Strictnesses lists them.
var Strictnesses = []string{string(Hard), string(Soft), string(Disabled)}

func (s Strictness) on() bool { return s == Hard || s == Soft }

// Template is a number of a component's replicas that have a name, and a zone, of their own.
// Env, labels and annotations are laid over those that the cluster's template of that name has.
type Template struct {
	Name             string                     `json:"name"`
	Replicas         *int32                     `json:"replicas,omitempty"`
	AvailabilityZone string                     `json:"availabilityZone,omitempty"`
	Env              []Variable                 `json:"env,omitempty"`
	Labels           map[string]document.Scalar `json:"labels,omitempty"`
	Annotations      map[string]document.Scalar `json:"annotations,omitempty"`
}

// Count is Replicas, with KubeBlocks' default.
func (t Template) Count() int32 { return ptr.Deref(t.Replicas, 1) }

// Variable is an environment variable.
type Variable struct {
	Name  string          `json:"name"`
	Value document.Scalar `json:"value"`
}

// Decode reads a document's spec. It checks the shape, not the values.
func Decode(value tree.Value) (Spec, error) {
	spec, err := document.Decode[Spec](value, "spec")
	// As with kubectl, the case of a workload's kind does not matter.
	kind, name := workloadOf(spec.Subject)
	if i := slices.IndexFunc(WorkloadKinds, func(k string) bool { return strings.EqualFold(k, kind) }); i >= 0 {
		spec.Workload = WorkloadKinds[i] + "/" + name
	}
	return spec, err
}

// WorkloadKinds are those that a document may name as its workload.
var WorkloadKinds = []string{snapshot.StatefulSetKind, snapshot.DeploymentKind}

func workloadOf(s plan.Subject) (kind, name string) {
	kind, name, _ = strings.Cut(s.Workload, "/")
	return kind, name
}

// Ref locates the object that holds a subject.
func Ref(s plan.Subject) plan.ObjectRef {
	if kind, name := workloadOf(s); kind != "" {
		return plan.ObjectRef{APIVersion: "apps/v1", Kind: kind, Resource: snapshot.ResourceOf(kind), Namespace: s.Namespace, Name: name}
	}
	return plan.ObjectRef{
		APIVersion: snapshot.DatabaseAPIVersion, Kind: snapshot.DatabaseKind, Resource: snapshot.DatabaseResource,
		Namespace: s.Namespace, Name: s.Database,
	}
}

// Enabled lists the environment's zones: those of the cluster's document, or else those that its nodes and pools show.
func Enabled(cluster *snapshot.Snapshot) []string {
	if len(cluster.Settings.Zones) > 0 {
		return slices.Sorted(slices.Values(cluster.Settings.Zones))
	}
	zones := sets.KeySet(cluster.Total.Zones)
	for _, pool := range cluster.Pools {
		offered := simulate.Requirements(pool).Get(corev1.LabelTopologyZone)
		if offered.Operator() == corev1.NodeSelectorOpIn {
			zones.Insert(offered.Values()...)
		} else {
			zones.Insert(slices.DeleteFunc(simulate.Zones(cluster, pool), func(zone string) bool { return !offered.Has(zone) })...)
		}
	}
	return sets.List(zones.Delete(""))
}

// Kind implements plan.Kind.
type Kind struct{ document.Shape[Spec] }

// Name implements plan.Kind.
func (Kind) Name() string { return KindName }

// Subject implements plan.Kind.
func (Kind) Subject() []string {
	return []string{"namespace", "database", "component", "sharding", "workload"}
}

// Objects implements plan.Kind.
func (Kind) Objects(cluster *snapshot.Snapshot) (objects []plan.Object) {
	for _, d := range cluster.Databases {
		objects = append(objects, plan.Object{Ref: Ref(plan.Subject{Namespace: d.Namespace, Database: d.Name}), Body: d.Body})
	}
	return objects
}
