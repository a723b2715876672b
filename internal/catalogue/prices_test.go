package catalogue_test

import (
	"math"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/catalogue/table"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
)

// clusterInZone has one node, which tells its region.
func clusterInZone(zone string, types ...fixture.Type) *snapshot.Snapshot {
	var objects fixture.Cluster
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "n", Zone: zone})
	if len(types) > 0 {
		objects.Types(types...)
	}
	return objects.Snapshot()
}

func TestPricesComeFromTheBestSourceThatHasThem(t *testing.T) {
	const zone = "eu-west-1a"
	m5 := lists.Find(table.EC2("eu-west-1"), func(l table.EC2Listing) bool { return l.Name == "m5.large" })
	azure := table.Offers("azure", "westeurope")["Standard_D4s_v5"]
	file := clusterInZone(zone, fixture.Type{Name: "own", Price: 1, Zones: []string{zone}}, fixture.Type{Name: "c5.large", Price: 2})
	published, both, discounted := clusterInZone(zone), *file, *file
	published.MetricTypes = clusterInZone(zone, fixture.Type{Name: "own", Price: 3}).FileTypes
	both.MetricTypes = published.MetricTypes
	discounted.Settings.OnDemandDiscount = 25

	for _, c := range []struct {
		name                             string
		cluster                          *snapshot.Snapshot
		instanceType, zone, capacityType string
		want                             float64 // 0 if unknown
	}{
		{"the table on demand", clusterInZone(zone), "m5.large", zone, "on-demand", m5.OnDemand},
		{"the table's spot", clusterInZone(zone), "m5.large", zone, "spot", m5.Spot},
		{"Azure's table", clusterInZone("westeurope-1"), "Standard_D4s_v5", "westeurope-1", "on-demand", azure.OnDemand},
		{"no region", clusterInZone("a"), "m5.large", "a", "on-demand", 0},
		{"a type that nothing lists", file, "z9.huge", zone, "on-demand", 0},
		{"no type", file, "", zone, "", 0},
		{"the file before the table", file, "c5.large", zone, "on-demand", 2},
		{"the table for what the file lacks", file, "m5.large", zone, "on-demand", m5.OnDemand},
		{"Karpenter's metrics", published, "own", zone, "on-demand", 3},
		{"the file before the metrics", &both, "own", zone, "on-demand", 1},
		{"spot in its zone", file, "own", zone, "spot", 0.4},
		{"spot is not taken from another zone", file, "own", "eu-west-1b", "spot", 0},
		{"on-demand is", file, "own", "eu-west-1b", "on-demand", 1},
		{"a node that does not say is on demand", file, "own", zone, "", 1},
		{"the discount", &discounted, "own", zone, "on-demand", 0.75},
		{"the discount on a reservation", &discounted, "own", zone, "reserved", 0.75},
		{"the discount on the table", &discounted, "m5.large", zone, "on-demand", 0.75 * m5.OnDemand},
		{"no discount on spot", &discounted, "own", zone, "spot", 0.4},
	} {
		got, known := catalogue.PricesOf(c.cluster).Of(c.instanceType, c.zone, c.capacityType)
		if math.Abs(got-c.want) > 1e-12 || known != (c.want > 0) {
			t.Errorf("%s: %v, known %t; want %v", c.name, got, known, c.want)
		}
	}
	if m5.OnDemand == 0 || m5.Spot == 0 || azure.OnDemand == 0 {
		t.Errorf("the table lacks the prices that this test compares with: %+v, %+v", m5.Offer, azure)
	}
}

func TestANodeOfANodeGroupIsPricedByTheCloudsLabels(t *testing.T) {
	var objects fixture.Cluster
	objects.Host("n", "0", "metadata: {labels: {"+corev1.LabelTopologyRegion+": eu-west-1, "+
		corev1.LabelInstanceTypeStable+": m5.large, eks.amazonaws.com/capacityType: SPOT}}")
	cluster := objects.Snapshot()
	want := lists.Find(table.EC2("eu-west-1"), func(l table.EC2Listing) bool { return l.Name == "m5.large" }).Spot
	if got, known := catalogue.PricesOf(cluster).Node(cluster.Nodes[0]); got != want || !known {
		t.Errorf("%v, known %t; want %v", got, known, want)
	}
}

func TestTheNoteOnPricesNamesTheirSource(t *testing.T) {
	discounted := clusterInZone("a", fixture.Type{})
	discounted.Settings.OnDemandDiscount = 12.5
	for cluster, want := range map[*snapshot.Snapshot]string{
		clusterInZone("a"): "Berth knows no prices for this cluster. Give it a file with --catalogue.",
		clusterInZone("eu-west-1a"): "These are list prices of compute, in US dollars at 730 hours a month, " +
			"from Berth's built-in table for eu-west-1, as of " + table.Source().Date.Format("2 January 2006") + ".",
		discounted: "These are list prices of compute, less 12.5% on demand, in US dollars at 730 hours a month, " +
			"from the catalogue file, as of Thu 14 Jan 2027 14:50 UTC.",
	} {
		if got := catalogue.PricesOf(cluster).Source.Note(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
