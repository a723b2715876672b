// Package catalogue says which nodes a pool can launch: their labels, their capacity under the pool's node class, and their prices.
//
// Everything reachable from a Catalogue is immutable, and may be shared.
package catalogue

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Source is where instance types come from.
type Source string

// The sources, best first.
const (
	File      Source = "file"
	Karpenter Source = "karpenter"
	BuiltIn   Source = "built-in"
	Nodes     Source = "nodes" // only the types that the cluster runs
)

// Origin is a source and its age.
type Origin struct {
	Source Source    `json:"source"`
	AsOf   time.Time `json:"asOf,omitzero"` // zero for Nodes
	// Region is that of the built-in table.
	Region string `json:"region,omitempty"`
}

// Complete reports whether a type that the source lacks cannot be launched.
func (o Origin) Complete() bool { return o.Source == File || o.Source == Karpenter }

// String names the source, for the middle of a sentence.
func (o Origin) String() string {
	switch o.Source {
	case File:
		return "the catalogue file"
	case Karpenter:
		return "Karpenter's metrics"
	case BuiltIn:
		return "Berth's built-in table for " + o.Region
	default:
		return "the cluster's nodes"
	}
}

// Note says what an answer about new nodes rests on.
func (o Origin) Note() string {
	if o.Source == Nodes {
		return "Berth has no catalogue for this cluster, so it knows only the instance types of its nodes."
	}
	return "Instance types are from " + o.String() + ", as of " + o.date() + "."
}

func (o Origin) date() string {
	if o.Source == BuiltIn {
		return o.AsOf.Format("2 January 2006")
	}
	return words.UTC(o.AsOf)
}

// Catalogue is what one node class can launch, before any pool's requirements.
type Catalogue struct {
	Origin Origin
	Types  []*Type // by name
	// Markets are all that the offerings refer to. A type that is not listed could be in any of them.
	Markets []*Market
	// MoreZones is set if the class may launch in zones that have no market here.
	MoreZones bool

	// Labels are those that the class gives a node of any type, listed or not, such as its operating system and region.
	Labels Labels
	// Most has the resources of which the class leaves no type more than so much, such as its disk.
	Most snapshot.Resources
	// Images has the requirements of each of the class's images, or nil if they are not known. Karpenter schedules
	// without them, and a launch then fails unless its type meets one.
	Images []scheduling.Requirements
}

// Zones lists where the class is known to launch.
func (c *Catalogue) Zones() []string {
	zones := sets.New[string]()
	for _, market := range c.Markets {
		zones.Insert(market.Zone)
	}
	return sets.List(zones.Delete(""))
}

// Type is an instance type as a node class would launch it.
type Type struct {
	Name string
	// Labels follow from the type and the class, and not from the market.
	Labels                Labels
	Capacity, Allocatable snapshot.Resources
	// Untold are the resources of which it may have more than Capacity says, since the source cannot tell.
	Untold    []corev1.ResourceName
	Offerings []Offering
}

// Labels has the values that a node can be given under each key: nearly always one, and none if it surely lacks the label.
// Of a key that is not in it, the source cannot tell.
type Labels map[string][]string

// Market is a zone and a capacity type.
type Market struct {
	// Zone is empty in a cluster without zones.
	Zone, CapacityType string
	// Labels has those two and all that goes with them, such as the zone's id. Every market of a catalogue has the same keys.
	Labels Labels
}

// Offering is a type in a market.
type Offering struct {
	Market *Market
	// Price is in US dollars an hour, and zero if it is not known.
	Price        float64
	Availability Availability
}

// Availability says whether an offering can be launched. A type that has no offering in a market cannot be, there.
type Availability int

// The availabilities.
const (
	Available Availability = iota
	Unavailable
	Unsure
)
