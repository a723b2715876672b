package plan

import "slices"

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
