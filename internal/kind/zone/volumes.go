package zone

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

func (a *assessment) checkVolumes() {
	a.checkDeleted()
	a.checkParted()
	for _, s := range a.where(func(s *step) bool { return s.Outlook != "" }) {
		for _, c := range s.next.claims {
			if class := a.classOf(c); class != nil && class.Immediate && !slices.Contains(a.findings.Codes(), "immediate-binding") {
				a.findings.Add(plan.Warning, "immediate-binding", "The storage class %s binds Immediately: it puts a volume in a zone before "+
					"its pod has a node, which can strand the pod. Use a class with volumeBindingMode WaitForFirstConsumer.", class.Name)
			}
		}
	}
}

// checkDeleted blocks the loss of a volume. A pod whose name is no longer called for takes its claims with it.
func (a *assessment) checkDeleted() {
	var details []string
	for _, s := range a.where(func(s *step) bool { return s.Action == plan.Delete }) {
		for i, volume := range s.Volumes {
			if !slices.ContainsFunc(s.old.claims, func(c claim) bool { return c.own && c.name == volume.Claim }) {
				continue
			}
			details = append(details, fmt.Sprintf("%s of the pod %s%s", volume.Claim, s.Name, inZones(volume.Zones)))
			s.Volumes[i].Deleted = a.will.deletesClaims
			if a.will.deletesClaims {
				a.impact.VolumesDeleted = append(a.impact.VolumesDeleted, a.key(volume.Claim))
			}
		}
	}
	volumes, empty := words.Count(len(details), "volume"), a.where(func(s *step) bool { return s.Action == plan.Create && len(s.Volumes) == 0 })
	switch name := Ref(a.will.Subject).Name; {
	case len(details) == 0:
	case a.will.deletesClaims:
		f := a.findings.Add(plan.Error, "volumes-deleted", "This change deletes %s, with the data. If that is meant, confirm with the name %s.", volumes, name)
		f.Details, f.Steps, f.Phrase = details, a.safeSequence(len(empty)), name
	case len(empty) > 0:
		f := a.findings.Add(plan.Warning, "volumes-left", "%s will be kept but no longer used, and the new pods start empty.", volumes)
		f.Details, f.Steps = details, a.safeSequence(len(empty))
	default:
		a.findings.Add(plan.Info, "volumes-left", "%s will be kept but no longer used.", volumes).Details = details
	}
}

func inZones(zones []string) string {
	if len(zones) == 0 {
		return ""
	}
	return ", in " + words.Or(zones)
}

func (a *assessment) safeSequence(newPods int) []string {
	if newPods == 0 {
		return []string{
			"Make sure that the replicas that stay have all the data, and that none of those that go is the primary.",
			"To keep the volumes, set persistentVolumeClaimRetentionPolicy.whenScaled to Retain in " + Ref(a.will.Subject).String() + " first.",
		}
	}
	shards := lists.DistinctBy(a.will.members, func(m member) string { return m.shard })
	return []string{
		fmt.Sprintf("Keep the present templates as they are, add the new replicas beside them, and raise replicas to %d. That deletes nothing.",
			(len(a.was.members)+newPods)/len(shards)),
		"Wait until the new replicas are Ready and have caught up, and switch the primary over to one of them.",
		"Then make this change. It deletes only the old volumes, which you confirm by name.",
	}
}

// checkParted blocks a pod from being sent where its volume cannot follow.
func (a *assessment) checkParted() {
	var details []string
	for _, s := range a.where(func(s *step) bool { return s.next != nil }) {
		for _, volume := range s.Volumes {
			if s.next.reaches(volume) || s.old != nil && !s.old.reaches(volume) {
				continue
			}
			allowed := slices.DeleteFunc(Enabled(a.cluster), func(zone string) bool { return !s.next.selects(zone) })
			details = append(details, fmt.Sprintf("The pod %s may run only in %s, and its volume %s is in %s.",
				s.Name, cmp.Or(words.Or(allowed), "zones that are not enabled"), volume.Claim, words.Or(volume.Zones)))
		}
	}
	if len(details) == 0 {
		return
	}
	f := a.findings.Add(plan.Error, "volume-in-other-zone", "This change parts %s from a volume, which cannot leave its zone. %s",
		words.Count(len(details), "pod"), details[0])
	f.Details, f.Steps = details[1:], []string{
		"Keep each replica in its volume's zone. Add a template with a new name in the new zone, and raise replicas by as many.",
		"Wait until the new replica is Ready and has caught up, and switch over if the old one is the primary.",
		"Remove the old replica and lower replicas again, confirming the loss of its volume by name.",
	}
	if a.will.Workload != "" {
		f.Steps = []string{
			"Keep the volume's zone among availabilityZones for now.",
			"Move the data: restore a snapshot into a claim of the same name in the new zone, or delete the claim and let the replica resync.",
			"Once no volume is left in the zone, make this change.",
		}
	}
}

func (m member) selects(zone string) bool {
	return selects(m.shape.NodeSelector, m.shape.Affinity, zone)
}

func (m member) reaches(volume plan.Volume) bool {
	return len(volume.Zones) == 0 || slices.ContainsFunc(volume.Zones, m.selects)
}
