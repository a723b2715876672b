package plan

import "slices"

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

// Survivors is what is left when a zone fails, before any pod has been moved.
type Survivors struct {
	// Least and Most differ where the scheduler has a choice of zones.
	Least, Most, Of int
	// Tied counts the replicas that cannot start elsewhere, because their volume is in the zone.
	Tied int
	// ShardsLost may have no replica left.
	ShardsLost []string
}

// Without answers "what is left if this zone fails?". where is Replica.Now or Replica.After.
func (l Layout) Without(zone string, where func(Replica) []string) (s Survivors) {
	shards := map[string]*spread{}
	for _, r := range l.Replicas {
		zones := where(r)
		if len(zones) == 0 {
			continue
		}
		s.Of++
		if shards[r.Shard] == nil {
			shards[r.Shard] = &spread{must: map[string]int{}, may: map[string]int{}}
		}
		shards[r.Shard].add(r, zones)
		if slices.ContainsFunc(r.Volumes, func(v Volume) bool { return slices.Equal(v.Zones, []string{zone}) }) {
			s.Tied++
		}
	}
	for name, shard := range shards {
		least, most := shard.without(zone, l.Ceilings[name])
		s.Least, s.Most = s.Least+least, s.Most+most
		if name != "" && least == 0 {
			s.ShardsLost = append(s.ShardsLost, name)
		}
	}
	slices.Sort(s.ShardsLost)
	return s
}

// spread counts one shard's replicas.
type spread struct {
	sure, unsureAnywhere int
	// must and may count, by zone, those that are sure to run. unsureIn has the others that have only one zone.
	must, may map[string]int
	unsureIn  []string
}

func (s *spread) add(r Replica, zones []string) {
	switch {
	case r.Outlook != Unsure:
		s.sure++
		for _, zone := range zones {
			s.may[zone]++
			if len(zones) == 1 {
				s.must[zone]++
			}
		}
	case len(zones) == 1:
		s.unsureIn = append(s.unsureIn, zones[0])
	default:
		s.unsureAnywhere++
	}
}

func (s *spread) without(failed string, ceilings map[string]int) (least, most int) {
	fullest := func(zone string) int {
		if ceiling, has := ceilings[zone]; has {
			return max(s.must[zone], min(ceiling, s.may[zone]))
		}
		return s.may[zone]
	}
	elsewhere := 0
	for zone := range s.may {
		if zone != failed {
			elsewhere += fullest(zone)
		}
	}
	unsure := s.unsureAnywhere + len(slices.DeleteFunc(slices.Clone(s.unsureIn), func(zone string) bool { return zone == failed }))
	return s.sure - fullest(failed), min(elsewhere, s.sure-s.must[failed]) + unsure
}
