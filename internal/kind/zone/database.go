package zone

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// What KubeBlocks marks its objects with.
const (
	instanceLabel  = "app.kubernetes.io/instance"
	managedByLabel = "app.kubernetes.io/managed-by"
	componentLabel = "apps.kubeblocks.io/component-name"
	shardingLabel  = "apps.kubeblocks.io/sharding-name"
	podNameLabel   = "apps.kubeblocks.io/pod-name"

	// shardsApartAnnotation lists the shardings whose replicas the operator keeps off each other's nodes.
	shardsApartAnnotation = "apps.kubeblocks.io/shard-pod-anti-affinity"
)

var (
	sharedPolicy = tree.Member("spec", "schedulingPolicy")
	ownPolicy    = tree.Member("schedulingPolicy")
)

// partField addresses something in a component, or in a sharding's template.
func partField(s plan.Subject, path ...string) tree.Field {
	if s.Sharding != "" {
		return shardingField(s).Inside("template").Inside(path...)
	}
	return tree.Member("spec", "componentSpecs").Entries("name", s.Component).Inside(path...)
}

func shardingField(s plan.Subject) tree.Field {
	return tree.Member("spec", "shardings").Entries("name", s.Sharding)
}

func partsOf(database *snapshot.Database) (subjects []plan.Subject) {
	spec := database.Body.At("spec").Members()
	for _, component := range spec["componentSpecs"].Items() {
		subjects = append(subjects, plan.Subject{Namespace: database.Namespace, Database: database.Name, Component: component.At("name").Text()})
	}
	for _, sharding := range spec["shardings"].Items() {
		subjects = append(subjects, plan.Subject{Namespace: database.Namespace, Database: database.Name, Sharding: sharding.At("name").Text()})
	}
	return subjects
}

// instance is what a component and its templates have in common.
type instance struct {
	Name                 string
	Replicas             *int32
	Ordinals             ordinals
	SchedulingPolicy     tree.Value
	Labels               labels.Set
	Annotations          map[string]string
	Env                  []tree.Value
	Resources            corev1.ResourceRequirements
	VolumeClaimTemplates []claimTemplate
}

type claimTemplate struct {
	Name string
	Spec struct{ StorageClassName string }
}

// part is a component, or a sharding's template, as far as Berth reads it.
type part struct {
	instance
	Instances                            []instance
	OfflineInstances                     []string
	FlatInstanceOrdinal, Stop            bool
	PodUpdatePolicy                      string
	InstanceUpdateStrategy               struct{ Type string }
	PersistentVolumeClaimRetentionPolicy struct{ WhenScaled string }

	// shardsApart and shardTemplates are the sharding's own.
	shardsApart, shardTemplates bool
}

func partIn(body tree.Value, s plan.Subject) tree.Value {
	if s.Sharding != "" {
		return partField(s).Get(body)
	}
	return partField(s).Get(body).Items()[0]
}

func readPart(body tree.Value, s plan.Subject) (part, error) {
	p, err := tree.As[part](partIn(body, s))
	if s.Sharding != "" {
		p.shardsApart = slices.Contains(strings.Split(body.At("metadata", "annotations", shardsApartAnnotation).Text(), ","), s.Sharding)
		p.shardTemplates = len(shardingField(s).Inside("shardTemplates").Get(body).Items()) > 0
	}
	return p, err
}

func databaseGroup(cluster *snapshot.Snapshot, database *snapshot.Database, s plan.Subject) group {
	g := group{Subject: s, pods: podsIn(cluster, s.Namespace), database: database.Body, inherited: sharedPolicy.Get(database.Body)}
	g.peers = peers{
		selector: &metav1.LabelSelector{MatchLabels: map[string]string{instanceLabel: s.Database, componentLabel: s.Component}},
		sharded:  s.Sharding != "",
	}
	g.generation, _ = tree.As[int64](database.Body.At("metadata", "generation")) // The API server sets it.
	var err error
	g.part, err = readPart(database.Body, s)
	if err != nil {
		g.faults.Add(plan.Error, "unreadable", "%s is not as KubeBlocks defines it: %v.", s, err)
		return g
	}
	g.deletesClaims = g.part.PersistentVolumeClaimRetentionPolicy.WhenScaled != "Retain"
	switch {
	case g.part.Stop:
		g.deferral = "it is stopped"
	case g.part.PodUpdatePolicy == "StrictInPlace":
		g.deferral = "its podUpdatePolicy is StrictInPlace, so KubeBlocks refuses to"
	case g.part.InstanceUpdateStrategy.Type == "OnDelete":
		g.deferral = "its instanceUpdateStrategy is OnDelete"
	}
	for _, component := range g.components(cluster, database) {
		for _, template := range g.templates() {
			for _, name := range g.podNames(component, template) {
				g.members = append(g.members, g.member(name, component, template))
			}
		}
	}
	g.sizeFromPods()
	return g
}

// templates ends with the unnamed one, which has the replicas that are left over.
func (g *group) templates() []instance {
	total, taken := ptr.Deref(g.part.Replicas, 1), int32(0)
	for _, template := range g.part.Instances {
		taken += ptr.Deref(template.Replicas, 1)
	}
	if taken > total {
		g.fault("replica-sum", "replicas", "The templates have %d replicas between them, and %s has only %d. Raise replicas, or lower a template's.",
			taken, g.Subject, total)
	}
	return append(slices.Clone(g.part.Instances), instance{Replicas: new(max(0, total-taken)), Ordinals: g.part.Ordinals})
}

func (g *group) fault(code, setting, format string, args ...any) {
	if !slices.Contains(g.faults.Codes(), code) {
		g.faults.Add(plan.Error, code, format, args...).Setting = setting
	}
}
