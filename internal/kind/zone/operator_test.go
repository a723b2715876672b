package zone_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/kind/zone/zonetest"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestWhatTheOperatorDid(t *testing.T) {
	files, err := filepath.Glob("testdata/*.json")
	if err != nil || len(files) == 0 {
		t.Fatal("there are no records", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			record, err := tree.As[zonetest.Record](tree.Value(text))
			if err != nil {
				t.Fatal(err)
			}
			var c fixture.Cluster
			for _, object := range record.Cluster {
				c.Add(string(object))
			}
			before := c.Snapshot()
			after, err := before.With(record.Database)
			if err != nil {
				t.Fatal(err)
			}
			var target plan.Target
			target.Impact, target.Findings = zone.Kind{}.Assess(before, after, fixture.Now)
			if err := zonetest.Agree(target, record.Before, record.After); err != nil || !zonetest.Certain(target) {
				t.Errorf("%s: %v", record.About, err)
			}
		})
	}
}

// marked adds a claim of a pod's, as the operator labels it.
func marked(c *fixture.Cluster, claim, pod string) {
	c.Add(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim,
		metadata: {namespace: default, name: %s, labels: {apps.kubeblocks.io/pod-name: %s}}}`, claim, pod))
}

func TestAClaimGoesWithItsPodWhateverItsName(t *testing.T) {
	named := threeZones("componentSpecs: [{name: mysql, replicas: 2, volumeClaimTemplates: [{name: data, persistentVolumeClaimName: store}]}]")
	for _, name := range []string{"store-0", "store-1"} {
		named.Volume(name, fixture.Zone, "a")
	}
	same(t, mysql(t, named, "replicas: 1").VolumesDeleted, []string{"default/store-1"})

	c := running()
	marked(c, "left-over", "db-mysql-2")
	same(t, mysql(t, c, "replicas: 2").VolumesDeleted, []string{"default/data-db-mysql-2", "default/left-over"})
}

func TestAShardTakesItsRetainedClaimsWithIt(t *testing.T) {
	const sharding = "shardings: [{name: s, shards: %d, template: {name: r, replicas: 1, volumeClaimTemplates: [{name: data}], " +
		"persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}}}]"
	c := threeZones(fmt.Sprintf(sharding, 2))
	c.Replica("s-7xq", "0", "a1", "a")
	c.Replica("s-k2m", "0", "b1", "b")
	marked(c, "data-db-s-k2m-1", "db-s-k2m-1")
	before := c.Snapshot()
	impact, _ := zone.Kind{}.Assess(before, fixture.Edit(before, "Cluster", "default/db", "spec: {"+fmt.Sprintf(sharding, 1)+"}"), fixture.Now)
	same(t, impact.PodsDeleted, []string{"default/db-s-k2m-0"})
	same(t, impact.VolumesDeleted, []string{"default/data-db-s-k2m-0", "default/data-db-s-k2m-1"})
}

func TestPodsThatTheSpecNoLongerCallsForStillGo(t *testing.T) {
	c := threeZones(fixture.Component("replicas: 0")) // which the operator has refused
	c.Replica("mysql", "0", "a1", "a")
	c.Replica("mysql", "1", "b1", "b")
	o := mysql(t, c, "replicas: 1")
	same(t, o.VolumesDeleted, []string{"default/data-db-mysql-1"})
	same(t, append(o.PodsCreated, o.PodsRecreated...), nil)
}

func TestTheOperatorsLimitsOnReplicas(t *testing.T) {
	const retained = "persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}"
	defined := func(limit string, members ...string) *fixture.Cluster {
		c := running(append(members, "componentDef: engine")...)
		c.Definition("engine", limit)
		return c
	}
	const fromZero = "replicasLimit: {minReplicas: 0, maxReplicas: 4}"
	refusal := mysql(t, running(), "replicas: 0")
	refusal.finds(plan.Error, "replicas-limit", "whenScaled to Retain")
	same(t, refusal.VolumesDeleted, nil)
	mysql(t, defined("description: none", retained), "replicas: 0").finds(plan.Error, "replicas-limit", "allows 1 to 16384")
	mysql(t, defined(fromZero), "replicas: 5").finds(plan.Error, "replicas-limit", "engine allows 0 to 4")
	same(t, len(mysql(t, defined(fromZero, retained), "replicas: 0").quiet().PodsDeleted), 3)
	mysql(t, running(retained, "componentDef: engine"), "replicas: 0").finds(plan.Warning, "definition-unknown", "componentdefinitions")

	already := mysql(t, running("instances: [{name: p, replicas: 4}]"), "antiAffinity: Hard")
	already.finds(plan.Warning, "update-deferred", "KubeBlocks refuses its spec")
	same(t, append(already.PodsCreated, already.PodsDeleted...), nil)
}

func TestADefinitionCanHaveALabelRestartPods(t *testing.T) {
	labelled := func(definition ...string) outcome {
		c := threeZones(fixture.Component("replicas: 1", "componentDef: engine", "podUpdatePolicy: StrictInPlace", "instances: [{name: p}]"))
		c.Replica("mysql", "p-0", "a1", "a")
		for _, members := range definition {
			c.Definition("engine", members)
		}
		return mysql(t, c, "templates: [{name: p, labels: {tier: gold}}]")
	}
	same(t, labelled("podUpdatePolicy: ReCreate").quiet().PodsRecreated, []string{"default/db-mysql-p-0"})
	same(t, labelled("podUpdatePolicy: PreferInPlace").quiet().PodsRecreated, nil)
	labelled().finds(plan.Warning, "definition-unknown", "restarts 1 pod")
}

func TestAShardsRuleWorksWithEveryRelease(t *testing.T) {
	for version, filled := range map[string]bool{"": false, "1.0.1": false, "1.0.2": true} {
		c := threeZones("shardings: [{name: s, shards: 2, template: {name: r, replicas: 3}}]")
		if version != "" {
			c.KubeBlocks(version)
		}
		o := apply(t, c.Snapshot(), tree.Absent, "database: db, sharding: s, antiAffinity: Hard, replicas: 4")
		affinity := string(o.object.At("spec", "shardings").Items()[0].At("template", "schedulingPolicy", "affinity"))
		same(t, strings.Contains(affinity, `component-name":""`), filled)
		same(t, strings.Contains(affinity, "matchLabelKeys"), !filled)
		same(t, len(o.PodsStranded), 2) // one of each shard
	}
	own := threeZones("shardings: [{name: s, shards: 1, template: {name: r, replicas: 3, schedulingPolicy: {affinity: {" +
		required("topologyKey: "+host+`, labelSelector: {matchLabels: {apps.kubeblocks.io/component-name: ""}}`) + "}}}}]")
	own.KubeBlocks("1.0.1")
	o := apply(t, own.Snapshot(), tree.Absent, "database: db, sharding: s, replicas: 4")
	o.finds(plan.Warning, "shard-rule-lost", "KubeBlocks 1.0.1 does not fill")
	same(t, o.PodsStranded, nil)
}

func TestWhatTheEarlyReleasesAddToAPolicy(t *testing.T) {
	const preferred = "preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: kb-data, operator: Exists}]}}]"
	with := func(nodeAffinity string) outcome {
		c := fresh("schedulingPolicy: {schedulerName: default-scheduler}")
		c.KubeBlocks("1.0.1")
		c.Add("{apiVersion: workloads.kubeblocks.io/v1, kind: InstanceSet, metadata: {namespace: default, name: db-mysql}, " +
			"spec: {template: {spec: {affinity: {" + nodeAffinity + "}}}}}")
		return mysql(t, c, inA)
	}
	o := with("nodeAffinity: {" + preferred + "}").quiet()
	is(t, o.firstTemplate().At("schedulingPolicy", "affinity"), strings.Replace("{"+terms(in("a"))+"}", "nodeAffinity: {", "nodeAffinity: {"+preferred+", ", 1))
	with(terms("{key: kb-data, operator: Exists}")).finds(plan.Warning, "impact-unknown", "required node affinity")
}

func TestFlatOrdinalsWithoutTheOperatorsRecord(t *testing.T) {
	o := mysql(t, running("flatInstanceOrdinal: true"), inA)
	same(t, o.PodsCreated, []string{"default/db-mysql-3"})
	same(t, o.VolumesDeleted, []string{"default/data-db-mysql-2"})
}

func TestAShardTemplatesOwnValuesAreNamed(t *testing.T) {
	c := threeZones("shardings: [{name: s, shards: 2, shardTemplates: [{name: hot, shards: 1, shardIDs: [k2m], replicas: 1}], template: {name: r, replicas: 1}}]")
	c.Replica("s-7xq", "0", "a1", "a")
	c.Replica("s-k2m", "0", "b1", "b")
	o := apply(t, c.Snapshot(), tree.Absent, "database: db, sharding: s, replicas: 2")
	same(t, o.PodsCreated, []string{"default/db-s-7xq-1"})
	o.finds(plan.Warning, "shard-template-overrides", "hot", "its own number of replicas")
}

func TestPodsThatAreReplacedTogether(t *testing.T) {
	crowded := func(definition string) outcome {
		c := threeZones(fixture.Component("replicas: 3", "componentDef: engine", "instanceUpdateStrategy: {rollingUpdate: {maxUnavailable: 2}}"))
		c.Definition("engine", definition)
		c.Replica("mysql", "0", "a1", "a")
		c.Replica("mysql", "1", "a1", "a")
		c.Replica("mysql", "2", "c1", "c")
		return mysql(t, c, "antiAffinity: Hard")
	}
	together := crowded("description: none")
	same(t, together.places(), []string{"db-mysql-1 pending", "db-mysql-2 unknown c"})
	same(t, together.PodsWaiting, []string{"default/db-mysql-0"})
	same(t, crowded("roles: [{name: primary}]").places(), []string{"db-mysql-1 pending", "db-mysql-2 node c"})
}

func TestAPendingReplicaMayTakeANewOnesPlace(t *testing.T) {
	c := &fixture.Cluster{}
	c.Host("a1", "a")
	c.Database("componentSpecs: [{name: mysql, replicas: 2, resources: {requests: {cpu: '5'}}, instances: [{name: p}]}]")
	for name, node := range map[string]string{"db-mysql-p-0": "a1", "db-mysql-0": ""} {
		c.Add(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: %s},
			spec: {nodeName: %q, containers: [{name: db, resources: {requests: {cpu: "5"}}}]}}`, name, node))
	}
	mysql(t, c, "templates: [{name: q}]").finds(plan.Warning, "pods-unknown", "db-mysql-q-0: A replica that is Pending already")
}

func TestAPodThatFollowsAPendingOneIsNotMadeAgain(t *testing.T) {
	c := threeZones(fixture.Component("replicas: 1", "instances: [{name: q}]", "instanceUpdateStrategy: {rollingUpdate: {maxUnavailable: 2}}"))
	c.Host("d1", "d", "spec: {unschedulable: true}")
	c.Replica("mysql", "q-0", "a1", "a")
	o := mysql(t, c, "replicas: 2, antiAffinity: Hard, templates: [{name: p, availabilityZone: d}, {name: q}]")
	o.finds(plan.Warning, "pods-stranded", "db-mysql-q-0: It is deleted, and not recreated until db-mysql-p-0 runs.")
}

func TestOneReleaseJamsOnAPodWhoseTemplateIsGone(t *testing.T) {
	with := func(version, document string) outcome {
		c := threeZones(fixture.Component("replicas: 3", "instances: [{name: p, replicas: 2}]"))
		c.KubeBlocks(version)
		for _, suffix := range []string{"0", "p-0", "p-1"} {
			c.Replica("mysql", suffix, "a1", "a")
		}
		return mysql(t, c, "replicas: 1, "+document)
	}
	with("1.0.2", "templates: []").finds(plan.Error, "operator-jams", "with db-mysql-p-0 left")
	same(t, with("1.0.2", "templates: [{name: p, replicas: 0}]").findings.Codes(), []string{"volumes-deleted"})
	same(t, with("1.0.1", "templates: []").findings.Codes(), []string{"volumes-deleted"})
}

func TestTheClaimsOfAPodThatIsNotMadeStay(t *testing.T) {
	c := threeZones(fixture.Component("replicas: 2"))
	c.Pod("", fixture.Pod{Name: "db-mysql-0", Patch: unschedulable})
	c.Replica("mysql", "1", "", "b")
	same(t, mysql(t, c, "replicas: 1").VolumesDeleted, nil)
}
