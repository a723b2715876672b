package catalogue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/catalogue/table"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Prices are what a cluster's nodes are billed at, whoever launched them. An Offering has the price that Karpenter chooses by.
type Prices struct {
	// Source is zero if no price is known.
	Source PriceSource
	listed []snapshot.ListedType
	table  map[string]*table.Offer
}

// PriceSource says where prices come from.
type PriceSource struct {
	Source   Source    `json:"source"`
	Currency string    `json:"currency"`
	AsOf     time.Time `json:"asOf"`
	// Region is that of the built-in table.
	Region string `json:"region,omitempty"`
	// Discount is the percentage that has been taken off on-demand prices.
	Discount float64 `json:"onDemandDiscountPercent,omitempty"`
}

// Note says what prices rest on.
func (p PriceSource) Note() string {
	if p.Source == "" {
		return "Berth knows no prices for this cluster. Give it a file with --catalogue."
	}
	origin, discount := Origin{Source: p.Source, AsOf: p.AsOf, Region: p.Region}, ""
	if p.Discount > 0 {
		discount = fmt.Sprintf(", less %g%% on demand", p.Discount)
	}
	return fmt.Sprintf("These are list prices of compute%s, in US dollars at %d hours a month, from %s, as of %s.",
		discount, words.HoursAMonth, origin, origin.date())
}

// PricesOf takes a file's or Karpenter's where there are any, and the built-in table's for the types that those lack.
func PricesOf(cluster *snapshot.Snapshot) Prices {
	region := nodeRegion(cluster)
	p := Prices{table: table.Offers("ec2", region)}
	if p.table == nil {
		p.table = table.Offers("azure", region)
	}
	switch {
	case cluster.FileTypes != nil:
		p.listed, p.Source = cluster.FileTypes.Types, PriceSource{Source: File, AsOf: cluster.FileTypes.AsOf}
	case cluster.MetricTypes != nil:
		p.listed, p.Source = cluster.MetricTypes.Types, PriceSource{Source: Karpenter, AsOf: cluster.MetricTypes.AsOf}
	case len(p.table) > 0:
		p.Source = PriceSource{Source: BuiltIn, AsOf: table.Source().Date, Region: region}
	default:
		return p
	}
	p.Source.Currency, p.Source.Discount = "USD", cluster.Settings.OnDemandDiscount
	return p
}

// nodeRegion goes by the first node that tells, and else by the node classes.
func nodeRegion(cluster *snapshot.Snapshot) string {
	for _, node := range cluster.Nodes {
		if region := cmp.Or(node.Labels[corev1.LabelTopologyRegion], regionOfZone(node.Zone())); region != "" {
			return region
		}
	}
	for _, pool := range cluster.Pools {
		if region := stockOf(cluster, pool).origin.Region; region != "" {
			return region
		}
	}
	return ""
}

// Node returns a node's price in US dollars an hour.
func (p Prices) Node(node *snapshot.Node) (hourly float64, known bool) {
	return p.Of(node.InstanceType(), node.Zone(), node.CapacityType())
}

// Of is Node for one that may not exist. All that is not spot is billed on demand, a reservation too.
func (p Prices) Of(instanceType, zone, capacityType string) (hourly float64, known bool) {
	spot := capacityType == karpv1.CapacityTypeSpot
	if !spot {
		capacityType = karpv1.CapacityTypeOnDemand
	}
	hourly = p.listedPrice(instanceType, zone, capacityType)
	switch offer := p.table[instanceType]; {
	case hourly > 0 || offer == nil:
	case spot:
		hourly = offer.Spot
	default:
		hourly = offer.OnDemand
	}
	if !spot {
		hourly *= 1 - p.Source.Discount/100
	}
	return hourly, hourly > 0
}

// listedPrice takes another zone's for on-demand, which costs the same throughout a region.
func (p Prices) listedPrice(instanceType, zone, capacityType string) (price float64) {
	i, found := slices.BinarySearchFunc(p.listed, instanceType, func(t snapshot.ListedType, name string) int { return cmp.Compare(t.Name, name) })
	if !found {
		return 0
	}
	for _, o := range p.listed[i].Offerings {
		switch {
		case o.CapacityType != capacityType:
		case o.Zone == zone:
			return o.Price
		case capacityType == karpv1.CapacityTypeOnDemand:
			price = cmp.Or(price, o.Price)
		}
	}
	return price
}
