package zone

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// component is what the operator runs as one InstanceSet: a component of the database, or one shard.
type component struct {
	part
	name, shardTemplate string
	// set and definition are nil if Berth does not see them.
	set            *snapshot.InstanceSet
	definition     *snapshot.ComponentDefinition
	definitionName string
	// refused is set if the operator will not take its spec, and so leaves its pods as they are.
	refused bool
}

// sharding is what a sharding has besides its template.
type sharding struct {
	Shards int
	// Offline names shards that are to go, as <database>-<shard>.
	Offline        []string
	ShardTemplates []tree.Value
}

// shardTemplate takes some of the shards. Each field of a part that it has replaces the sharding's own, whole.
type shardTemplate struct {
	Name     string
	Shards   int
	ShardIDs []string
	body     tree.Value
}

func (g group) sharding() (sharding, []shardTemplate, error) {
	s, err := tree.As[sharding](shardingField(g.Subject).Get(g.database).Items()[0])
	if err != nil {
		return s, nil, err
	}
	templates, err := lists.TryMap(s.ShardTemplates, func(body tree.Value) (shardTemplate, error) {
		t, err := tree.As[shardTemplate](body)
		t.body = body
		return t, err
	})
	return s, templates, err
}

func (g *group) readComponents(cluster *snapshot.Snapshot) (all []*component, _ error) {
	if g.Sharding == "" {
		return []*component{g.component(cluster, g.Component, g.part)}, nil
	}
	s, templates, err := g.sharding()
	if err != nil {
		return nil, err
	}
	rest := shardTemplate{Shards: s.Shards}
	for _, t := range templates {
		rest.Shards -= t.Shards
	}
	if rest.Shards < 0 {
		g.fault("shard-sum", "", "The shard templates of %s have %d shards between them, and it has only %d.", g.Subject, s.Shards-rest.Shards, s.Shards)
	}
	seen := g.shardsSeen(cluster, s, templates)
	for _, t := range append(templates, rest) {
		members := partIn(g.database, g.Subject).Members()
		maps.Copy(members, t.body.Members())
		p, err := tree.As[part](tree.Object(members))
		if err != nil {
			return nil, err
		}
		// With too many, the operator deletes the last by name.
		names := seen[t.Name]
		for i := range t.Shards {
			name := fmt.Sprintf("%s-%03d", g.Sharding, len(all)+1) // as long as the name that a new one will get
			if i < len(names) {
				name = names[i]
			}
			c := g.component(cluster, name, p)
			c.shardTemplate = t.Name
			all = append(all, c)
		}
	}
	return all, nil
}

func (g group) component(cluster *snapshot.Snapshot, name string, p part) *component {
	c := &component{part: p, name: name, set: cluster.InstanceSets(g.Namespace)[g.Database+"-"+name]}
	// The spec may give only a prefix of the definition's name.
	c.definitionName = cmp.Or(g.labelsOf(c)[definitionLabel], p.ComponentDef)
	c.definition = cluster.ComponentDefinition(c.definitionName)
	return c
}

// labelsOf gives the labels that the operator has put on a component's pods, if it has made any.
func (g group) labelsOf(c *component) labels.Set {
	if c.set != nil {
		return c.set.Labels
	}
	if pods := g.podsOf(c.name); len(pods) > 0 {
		return pods[0].Labels
	}
	return nil
}

// shardsSeen lists the shards that there are, by their shard template. Their names are random, so only what the operator has made tells them.
func (g *group) shardsSeen(cluster *snapshot.Snapshot, s sharding, templates []shardTemplate) map[string][]string {
	made := map[string]labels.Set{}
	for _, pod := range g.pods {
		if g.owns(pod) && !pod.Terminating {
			made[pod.Labels[componentLabel]] = pod.Labels
		}
	}
	for _, set := range cluster.InstanceSets(g.Namespace) {
		if set.Labels[instanceLabel] == g.Database && set.Labels[shardingLabel] == g.Sharding {
			made[set.Labels[componentLabel]] = set.Labels
		}
	}
	for _, name := range g.shardsByClaims(cluster) {
		if _, known := made[name]; !known && len(made) < s.Shards {
			made[name] = nil
			if len(templates) > 0 {
				g.fault("not-supported", "", "Berth cannot tell the shard template of %s, because the shard has no pod. Grant Berth list and watch on instancesets.", name)
			}
		}
	}
	seen := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(made)) {
		adopts := func(t shardTemplate) bool {
			return slices.Contains(t.ShardIDs, strings.TrimPrefix(name, g.Sharding+"-"))
		}
		if template := cmp.Or(made[name][shardTemplateLabel], lists.Find(templates, adopts).Name); !slices.Contains(s.Offline, g.Database+"-"+name) {
			seen[template] = append(seen[template], name)
		}
	}
	return seen
}

// shardsByClaims finds the shards that have no pod at present, where no InstanceSet tells of them.
func (g group) shardsByClaims(cluster *snapshot.Snapshot) (names []string) {
	if len(cluster.InstanceSets(g.Namespace)) > 0 {
		return nil
	}
	shardOf := regexp.MustCompile(`-` + regexp.QuoteMeta(g.Database) + `-(` + regexp.QuoteMeta(g.Sharding) + `-[a-z0-9]{3})-`)
	for _, claim := range cluster.VolumeClaimNames(g.Namespace) {
		for _, template := range g.part.VolumeClaimTemplates {
			if match := shardOf.FindStringSubmatch(claim); match != nil && strings.HasPrefix(claim, template.Name+match[0]) && !declares(g.database, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	return names
}

func (g group) hasComponent(name string) bool {
	return slices.ContainsFunc(g.components, func(c *component) bool { return c.name == name })
}

func declares(database tree.Value, name string) bool {
	return partField(plan.Subject{Component: name}).Get(database) != tree.Absent
}

// owns reports whether a pod is one of the database's replicas, and of this part. Its backups and other jobs have the same labels.
func (g group) owns(pod *snapshot.Pod) bool {
	name := pod.Labels[componentLabel]
	if pod.Labels[instanceLabel] != g.Database || pod.Controller.Kind == "Job" || !strings.HasPrefix(pod.Name, g.Database+"-"+name+"-") {
		return false
	}
	if g.Sharding == "" {
		return name == g.Component
	}
	return name[:max(0, strings.LastIndex(name, "-"))] == g.Sharding && !declares(g.database, name)
}

// podsOf lists a component's or a shard's by name. With no name, it lists all the subject's.
func (g group) podsOf(name string) (pods []*snapshot.Pod) {
	for _, pod := range g.pods {
		if (name == "" || pod.Labels[componentLabel] == name) && g.owns(pod) {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, (*snapshot.Pod).Compare)
	return pods
}
