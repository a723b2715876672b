package catalogue

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/berth-dev/berth/internal/catalogue/table"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// stock is a cluster's instance types of one provider, before any node class, with the catalogues that have been made of them.
type stock struct {
	origin   Origin
	rules    rules
	machines []*machine // by name

	catalogues *memo[string, *Catalogue]
	// Most classes have these in common. Each has an entry for each machine.
	labels *memo[string, []Labels]
	offers *memo[string, *offers]
}

// machine is what the sources say of one instance type. At least one has it.
type machine struct {
	name   string
	listed *snapshot.ListedType
	offer  *table.Offer
	seen   *specimen
	// ec2 is what they come to, under that provider.
	ec2 *ec2Facts
}

// stockKey is all that a stock depends on.
type stockKey struct {
	region, seen string
	listing      *snapshot.Listing
}

// stocks has the last two of each cluster and provider: a plan may still be at work on a snapshot that pages have left behind.
var stocks = newMemo[[2]string, *memo[stockKey, *stock]](16)

func stockOf(cluster *snapshot.Snapshot, pool *snapshot.Pool) *stock {
	return stockFor(cluster, provider.Of(pool.ClassRef()))
}

func stockFor(cluster *snapshot.Snapshot, cloud provider.Provider) *stock {
	seen := seenIn(cluster, cloud)
	key := stockKey{region: regionOf(cluster, cloud, seen), seen: seen.digest, listing: cluster.FileTypes}
	source := File
	if key.listing == nil && cloud.Group == provider.AWS.Group { // No other provider publishes its types.
		key.listing, source = cluster.MetricTypes, Karpenter
	}
	recent := stocks.get([2]string{cluster.Cluster, cloud.Group}, func() *memo[stockKey, *stock] { return newMemo[stockKey, *stock](2) })
	return recent.get(key, func() *stock { return newStock(cloud, seen, key, source) })
}

// OriginOf says where a cluster's instance types of a provider come from.
func OriginOf(cluster *snapshot.Snapshot, cloud provider.Provider) Origin {
	return stockFor(cluster, cloud).origin
}

func newStock(cloud provider.Provider, seen *seen, key stockKey, source Source) *stock {
	s := &stock{
		origin:     Origin{Source: Nodes},
		catalogues: newMemo[string, *Catalogue](48), labels: newMemo[string, []Labels](4), offers: newMemo[string, *offers](16),
	}
	var offers map[string]*table.Offer
	switch cloud.Group {
	case provider.AWS.Group, provider.AutoMode.Group:
		s.rules = ec2Rules{cloud: cloud, region: key.region, seen: seen}
		offers = table.Offers("ec2", key.region)
	case provider.Azure.Group:
		s.rules = azureRules{region: key.region, seen: seen, listing: key.listing}
		offers = table.Offers("azure", key.region)
	default:
		s.rules = plainRules{cloud: cloud, seen: seen, listing: key.listing}
	}
	listed := map[string]*snapshot.ListedType{}
	names := slices.Collect(maps.Keys(seen.Types))
	if key.listing != nil {
		s.origin = Origin{Source: source, AsOf: key.listing.AsOf}
		for i, t := range key.listing.Types {
			listed[t.Name], names = &key.listing.Types[i], append(names, t.Name)
		}
	} else if len(offers) > 0 {
		s.origin, names = Origin{Source: BuiltIn, AsOf: table.Source().Date, Region: key.region}, slices.AppendSeq(names, maps.Keys(offers))
	}
	slices.Sort(names)
	s.machines = lists.Map(slices.Compact(names), func(name string) *machine {
		m := &machine{name: name, listed: listed[name], offer: offers[name], seen: seen.Types[name]}
		if rules, ok := s.rules.(ec2Rules); ok {
			m.ec2 = rules.facts(m)
		}
		return m
	})
	return s
}

// zoneInRegion matches "eu-west-1a", a Local Zone such as "us-west-2-lax-1a", and Azure's "westeurope-1".
var zoneInRegion = regexp.MustCompile(`^(?:([a-z]+(?:-gov)?-[a-z]+-[0-9])(?:[a-z]|-.+)|([a-z]+[0-9]?)-[0-9])$`)

// regionOf goes by the nodes' label, or else by the name of a zone.
func regionOf(cluster *snapshot.Snapshot, cloud provider.Provider, seen *seen) string {
	if seen.Region != "" {
		return seen.Region
	}
	var zones []string
	for _, class := range cluster.Classes {
		if class.Ref.Group == cloud.Group {
			zones = append(zones, lists.Map(statusOf(class).Subnets, func(s subnet) string { return s.Zone })...)
		}
	}
	for _, zone := range append(zones, slices.Sorted(maps.Keys(seen.Zones))...) {
		if region := regionOfZone(zone); region != "" {
			return region
		}
	}
	return ""
}

func regionOfZone(zone string) string {
	if parts := zoneInRegion.FindStringSubmatch(zone); parts != nil {
		return cmp.Or(parts[1], parts[2])
	}
	return ""
}
