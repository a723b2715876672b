package zone

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// What KubeBlocks marks its objects with.
const (
	instanceLabel      = "app.kubernetes.io/instance"
	managedByLabel     = "app.kubernetes.io/managed-by"
	componentLabel     = "apps.kubeblocks.io/component-name"
	shardingLabel      = "apps.kubeblocks.io/sharding-name"
	templateLabel      = "apps.kubeblocks.io/instance-template"
	shardTemplateLabel = "apps.kubeblocks.io/shard-template"
	definitionLabel    = "app.kubernetes.io/component"
	roleLabel          = "kubeblocks.io/role"

	// shardsApartAnnotation lists the shardings whose replicas the operator keeps off each other's nodes.
	shardsApartAnnotation = "apps.kubeblocks.io/shard-pod-anti-affinity"
)

// Values of a component's policies.
const (
	retain         = "Retain"
	onDelete       = "OnDelete"
	strictInPlace  = "StrictInPlace"
	alwaysRecreate = "ReCreate"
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
	// PersistentVolumeClaimName replaces <name>-<database>-<component> in its claims' names. In an instance template it has no effect.
	PersistentVolumeClaimName string
	Spec                      struct{ StorageClassName string }
}

// part is a component, or a sharding's template, as far as Berth reads it.
type part struct {
	instance
	ComponentDef                                 string
	Instances                                    []instance
	OfflineInstances                             []string
	FlatInstanceOrdinal, Stop, EnableInstanceAPI bool
	PodUpdatePolicy                              string
	InstanceUpdateStrategy                       struct {
		Type          string
		RollingUpdate struct{ Replicas, MaxUnavailable *intstr.IntOrString }
	}
	PersistentVolumeClaimRetentionPolicy struct{ WhenScaled, WhenDeleted string }
}

// templates ends with the unnamed one, which has the replicas that are left over.
func (p part) templates() []instance {
	return append(slices.Clone(p.Instances), instance{Replicas: new(max(0, p.count()-p.inTemplates())), Ordinals: p.Ordinals})
}

func (p part) inTemplates() (replicas int32) {
	for _, template := range p.Instances {
		replicas += template.count()
	}
	return replicas
}

func (i instance) count() int32 { return ptr.Deref(i.Replicas, 1) }

func partIn(body tree.Value, s plan.Subject) tree.Value {
	if s.Sharding != "" {
		return partField(s).Get(body)
	}
	return partField(s).Get(body).Items()[0]
}

func databaseGroup(cluster *snapshot.Snapshot, database *snapshot.Database, s plan.Subject) group {
	g := group{
		Subject: s, pods: podsIn(cluster, s.Namespace), claims: claimsByPod(cluster, s.Namespace),
		database: database.Body, inherited: sharedPolicy.Get(database.Body), operator: cluster.KubeBlocks,
	}
	g.generation, _ = tree.As[int64](database.Body.At("metadata", "generation")) // The API server sets it.
	var err error
	g.part, err = tree.As[part](partIn(database.Body, s))
	if err == nil {
		g.components, err = g.readComponents(cluster)
	}
	if err != nil {
		g.faults.Add(plan.Error, "unreadable", "%s does not match the KubeBlocks schema: %v.", s, err)
		return g
	}
	g.peers = peers{
		selector: &metav1.LabelSelector{MatchLabels: map[string]string{instanceLabel: s.Database, componentLabel: s.Component}},
		sharded:  s.Sharding != "", filled: s.Sharding != "" && g.leavesShardToOperator(),
	}
	g.preferences, _ = g.addedAffinity()
	g.deletesClaims = g.part.PersistentVolumeClaimRetentionPolicy.WhenScaled != retain && !g.part.Stop
	switch {
	case g.part.Stop:
		g.deferral = "it is stopped"
	case g.part.InstanceUpdateStrategy.Type == onDelete:
		g.deferral = "its instanceUpdateStrategy is OnDelete"
	case g.part.PodUpdatePolicy == strictInPlace:
		g.deferral = "its podUpdatePolicy is StrictInPlace, so KubeBlocks refuses to"
	default:
		g.deferral = "its instanceUpdateStrategy limits how many replicas are updated"
	}
	for _, c := range g.components {
		g.checkCounts(c)
		if max(c.count(), c.inTemplates()) > maxReplicas {
			g.fault("too-many-replicas", "replicas", "%s has more than %d replicas, which is the most that Berth plans for.", s, maxReplicas)
			return g
		}
		names := g.podNames(c)
		for _, template := range c.templates() {
			for _, name := range names[template.Name] {
				g.members = append(g.members, g.member(name, c, template))
			}
		}
	}
	g.sizeFromPods()
	return g
}

// checkCounts finds the numbers of replicas that the operator refuses.
func (g *group) checkCounts(c *component) {
	subject := g.String()
	if c.shardTemplate != "" {
		subject = "the shard template " + c.shardTemplate
	}
	switch replicas, limit := c.count(), c.definition; {
	case c.inTemplates() > replicas:
		g.fault("replica-sum", "replicas", "The templates have %s in all, and %s has %d. Raise replicas, or lower a template's.",
			words.Count(int(c.inTemplates()), "replica"), subject, replicas)
	case limit != nil && (replicas < limit.MinReplicas || replicas > limit.MaxReplicas):
		g.fault("replicas-limit", "replicas", "KubeBlocks refuses %s for %s: its ComponentDefinition %s allows %d to %d.",
			words.Count(int(replicas), "replica"), subject, c.definitionName, limit.MinReplicas, limit.MaxReplicas)
	case replicas == 0 && len(c.VolumeClaimTemplates) > 0 && g.deletesClaims && len(g.podsOf(c.name)) > 0:
		g.fault("replicas-limit", "replicas", "KubeBlocks refuses to scale %s to 0 unless its volumes are kept. "+
			"Set persistentVolumeClaimRetentionPolicy.whenScaled to Retain in %s first, or stop it instead.", subject, Ref(g.Subject))
	default:
		return
	}
	c.refused = true
}

func (g *group) fault(code, setting, format string, args ...any) {
	if !slices.Contains(g.faults.Codes(), code) {
		g.faults.Add(plan.Error, code, format, args...).Setting = setting
	}
}
