package plan

import (
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// ReplicaMoves is what becomes of the replicas of workloads and databases. Volumes are namespace/claim.
type ReplicaMoves struct {
	PodsCreated   []string `json:"podsCreated,omitempty"`
	PodsRecreated []string `json:"podsRecreated,omitempty"`
	PodsDeleted   []string `json:"podsDeleted,omitempty"`
	// PodsWaiting would be created or recreated, but their controller stops at a pod that stays Pending.
	PodsWaiting    []string `json:"podsWaiting,omitempty"`
	VolumesDeleted []string `json:"volumesDeleted,omitempty"`
	Layouts        []Layout `json:"layouts,omitempty"`
}

// measures leaves the volumes out: those must be the very ones that were reviewed, so they are in the fingerprint's digest.
func (m ReplicaMoves) measures() []measure {
	return []measure{
		{name: "pods created", size: len(m.PodsCreated)},
		{name: "pods recreated", size: len(m.PodsRecreated)},
		{name: "pods deleted", size: len(m.PodsDeleted)},
		{name: "pods waiting", size: len(m.PodsWaiting)},
	}
}

func (m ReplicaMoves) disrupts(pools []string) bool {
	return len(pools) == 0 && len(m.PodsRecreated)+len(m.PodsDeleted)+len(m.PodsWaiting) > 0
}

func (m ReplicaMoves) restarts() bool {
	return len(m.PodsCreated)+len(m.PodsRecreated)+len(m.PodsDeleted)+len(m.PodsWaiting) > 0
}

func (m ReplicaMoves) clauses() (c clauses) {
	c.add("creates %s", len(m.PodsCreated), "pod")
	c.add("recreates %s", len(m.PodsRecreated), "pod")
	c.add("deletes %s", len(m.PodsDeleted), "pod")
	if len(c) > 0 {
		c = clauses{words.And(c)}
	}
	c.add("%s will wait behind a Pending one", len(m.PodsWaiting), "pod")
	unbound := m.UnboundDeleted()
	bound := len(m.VolumesDeleted) - unbound
	c.add("%s will be deleted with "+words.Pick(bound, "its", "their")+" data", bound, "volume")
	c.add("%s will be deleted", unbound, "unbound claim")
	return c
}

// UnboundDeleted counts those of VolumesDeleted that are claims without a volume.
func (m ReplicaMoves) UnboundDeleted() (count int) {
	for _, layout := range m.Layouts {
		for _, replica := range layout.Replicas {
			count += len(lists.Filter(replica.Volumes, func(v Volume) bool { return v.Deleted && v.Unbound }))
		}
	}
	return count
}

// Layout is where the replicas of one workload, or of one part of a database, are and will be.
type Layout struct {
	Subject Subject `json:"subject"`
	// Zones are those that are enabled, and any other that a replica or a volume is in.
	Zones    []string  `json:"zones"`
	Replicas []Replica `json:"replicas"`
	// Ceilings has, by shard and zone, the most replicas that the hard rules let in after the change, where that is known.
	Ceilings map[string]map[string]int `json:"ceilings,omitempty"`
	// Generation is the object's, once written.
	Generation int64 `json:"generation,omitempty"`
}

// Subject names what a Layout is of. Either Workload is set, or Database with Component or Sharding.
type Subject struct {
	Namespace string `json:"namespace"`
	Database  string `json:"database,omitempty"`
	Component string `json:"component,omitempty"`
	Sharding  string `json:"sharding,omitempty"`
	Workload  string `json:"workload,omitempty"` // Kind/name
}

func (s Subject) String() string {
	if s.Workload != "" {
		return s.Namespace + "/" + s.Workload
	}
	return s.Namespace + "/" + s.Database + "/" + s.Component + s.Sharding
}

// Action is what a change does to a replica.
type Action string

// The actions.
const (
	Keep     Action = "kept"
	Create   Action = "created"
	Recreate Action = "recreated"
	Defer    Action = "deferred" // it takes the change when it is next recreated
	Wait     Action = "waiting"  // its controller stops at a Pending pod before it gets to this one
	Delete   Action = "deleted"
)

// Outlook says whether a new pod finds a place.
type Outlook string

// The outlooks.
const (
	OnNode    Outlook = "node"   // one that exists has room
	OnNewNode Outlook = "launch" // a pool can launch one
	NoPlace   Outlook = "pending"
	Unsure    Outlook = "unknown"
)

// Replica is one pod of a Layout.
type Replica struct {
	Name     string `json:"name"`
	Shard    string `json:"shard,omitempty"`
	Template string `json:"template,omitempty"`
	Action   Action `json:"action"`
	// Exists is set if there is such a pod now. Node and Zone are empty while it is Pending.
	Exists  bool     `json:"exists"`
	Node    string   `json:"node,omitempty"`
	Zone    string   `json:"zone,omitempty"`
	Volumes []Volume `json:"volumes,omitempty"`

	// The rest is for a pod that is yet to be scheduled. It will be in one of Zones.
	Outlook Outlook  `json:"outlook,omitempty"`
	Zones   []string `json:"zones,omitempty"`
	Reason  string   `json:"reason,omitempty"`
}

// Volume is a replica's claim.
type Volume struct {
	Claim string `json:"claim"`
	// Zones are where it can be attached. They are empty if that is anywhere, or Unknown.
	Zones   []string `json:"zones,omitempty"`
	Unknown bool     `json:"unknown,omitempty"`
	Deleted bool     `json:"deleted,omitempty"`
	// Unbound is set for a claim that has no volume yet, and so no data.
	Unbound bool `json:"unbound,omitempty"`
}

// Now returns the zone that the replica runs in, if it runs.
func (r Replica) Now() []string {
	if r.Node == "" {
		return nil
	}
	return []string{r.Zone}
}

// After returns the zones of which it will run in one, if it will run.
func (r Replica) After() []string {
	switch r.Action {
	case Delete:
		return nil
	case Create, Recreate:
		return r.Zones
	default:
		return r.Now()
	}
}
