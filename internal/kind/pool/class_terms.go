package pool

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// selectors judge the fields by which an EC2NodeClass selects. A node that has not drifted has what the old terms select,
// which the class's status lists. An id, name or version in a new term is taken to exist.
var selectors = map[string]func(terms, *snapshot.Claim) (answer, string){
	"subnetSelectorTerms":              terms.keepsSubnet,
	"securityGroupSelectorTerms":       terms.keepsGroups,
	"capacityReservationSelectorTerms": terms.keepsReservation,
	"amiSelectorTerms":                 terms.keepsImage,
}

// terms is one list of selector terms, before and after.
type terms struct {
	old, next []tree.Value
	// selected is what the old terms select, or empty if that is not known.
	selected []cloudResource
}

// cloudResource is an entry of a list in a class's status.
type cloudResource struct {
	ID, Name, Zone string
	Requirements   []corev1.NodeSelectorRequirement
}

func newTerms(field string, before, after *snapshot.Class) terms {
	t := terms{old: before.Body.At("spec", field).Items(), next: after.Body.At("spec", field).Items()}
	behind := slices.ContainsFunc(before.Body.At("status", "conditions").Items(), func(c tree.Value) bool {
		observed, _ := tree.As[int64](c.At("observedGeneration"))
		generation, _ := tree.As[int64](before.Body.At("metadata", "generation"))
		return observed != 0 && observed < generation
	})
	if !behind {
		t.selected, _ = tree.As[[]cloudResource](before.Body.At("status", strings.TrimSuffix(field, "SelectorTerms")+"s")) // The CRD fixes the type.
	}
	if slices.ContainsFunc(t.selected, func(r cloudResource) bool { return r.ID == "" }) {
		t.selected = nil
	}
	return t
}

func idOf(term tree.Value) string { return term.At("id").Text() }

func onlyIDs(terms []tree.Value) bool { return !slices.Contains(lists.Map(terms, idOf), "") }

// within reports whether each of some terms is among others.
func within(some, others []tree.Value) bool {
	return !slices.ContainsFunc(some, func(term tree.Value) bool { return !slices.Contains(others, term) })
}

// covers reports whether a term selects all that another does: it is the same, or asks for fewer of the same tags.
func covers(wide, narrow tree.Value) bool {
	if len(wide.Members()) != 1 || len(wide.At("tags").Members()) == 0 || idOf(narrow) != "" {
		return wide == narrow
	}
	for key, value := range wide.At("tags").All() {
		asked := narrow.At("tags", key)
		if asked == tree.Absent || value != asked && value.Text() != "*" {
			return false
		}
	}
	return true
}

// plainName is the name that a term asks for, unless it has wildcards.
func plainName(term tree.Value) string {
	if name := term.At("name").Text(); !strings.ContainsAny(name, "*?") {
		return name
	}
	return ""
}

// matches says whether a term selects a resource. Its tags are known only to the cloud.
func (r cloudResource) matches(term tree.Value) answer {
	switch {
	case idOf(term) != "":
		return known(idOf(term) == r.ID)
	case plainName(term) != "" && r.Name != "":
		return known(plainName(term) == r.Name)
	default:
		return unsure
	}
}

func known(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// keeps says whether the new terms select a resource that the old ones do.
func (t terms) keeps(r cloudResource) answer {
	answers := lists.Map(t.next, r.matches)
	if slices.Contains(answers, yes) {
		return yes
	}
	if !slices.Contains(answers, unsure) {
		return no
	}
	// One of the old terms selects it, though it may not be known which.
	origins := slices.DeleteFunc(slices.Clone(t.old), func(old tree.Value) bool { return r.matches(old) == no })
	if len(origins) > 0 && t.cover(origins) {
		return yes
	}
	return unsure
}

// cover reports whether the new terms select all that some old ones do.
func (t terms) cover(old []tree.Value) bool {
	return !slices.ContainsFunc(old, func(narrow tree.Value) bool {
		return !slices.ContainsFunc(t.next, func(wide tree.Value) bool { return covers(wide, narrow) })
	})
}

// candidates are the resources that a node can have, as far as the status or the old terms name them.
func (t terms) candidates() []cloudResource {
	if len(t.selected) == 0 && onlyIDs(t.old) {
		return lists.Map(t.old, func(term tree.Value) cloudResource { return cloudResource{ID: idOf(term)} })
	}
	return t.selected
}

// keepsSubnet goes by the node's zone, since a claim does not say which subnet it has.
func (t terms) keepsSubnet(claim *snapshot.Claim) (answer, string) {
	zone := claim.Labels[corev1.LabelTopologyZone]
	inZone := lists.Filter(t.candidates(), func(subnet cloudResource) bool { return subnet.Zone == zone || subnet.Zone == "" })
	answers := lists.Distinct(lists.Map(inZone, t.keeps))
	switch {
	case len(t.old) > 0 && t.cover(t.old), slices.Equal(answers, []answer{yes}):
		return yes, ""
	case slices.Equal(answers, []answer{no}):
		return no, "its subnet in " + zone + " is no longer selected"
	default:
		return unsure, "the subnet selection changes, and only the cloud can tell whether it still has the node's subnet"
	}
}

// keepsGroups holds only if the selection stays exactly as it is: a node also drifts for a group that it lacks.
func (t terms) keepsGroups(*snapshot.Claim) (answer, string) {
	if within(t.old, t.next) && within(t.next, t.old) {
		return yes, ""
	}
	groups := t.candidates()
	sure := len(groups) > 0
	for _, group := range groups {
		kept := t.keeps(group)
		if kept == no {
			return no, "its security group " + group.ID + " is no longer selected"
		}
		sure = sure && kept == yes
	}
	for _, term := range t.next {
		answers := lists.Map(groups, func(group cloudResource) answer { return group.matches(term) })
		switch {
		case slices.Contains(t.old, term), slices.Contains(answers, yes):
		case len(groups) > 0 && !slices.Contains(answers, unsure):
			return no, "it lacks the security group " + idOf(term) + plainName(term) + ", which is now selected"
		default:
			sure = false
		}
	}
	if sure {
		return yes, ""
	}
	return unsure, "the security group selection changes, and only the cloud can tell whether it gives the same groups"
}

func (t terms) keepsReservation(claim *snapshot.Claim) (answer, string) {
	if claim.Labels[karpv1.CapacityTypeLabelKey] != karpv1.CapacityTypeReserved {
		return yes, ""
	}
	id := claim.Labels[provider.AWS.Group+"/capacity-reservation-id"]
	kept := t.keeps(cloudResource{ID: id})
	if id == "" || kept == unsure {
		return unsure, "the selection of capacity reservations changes, and only the cloud can tell whether it still has the node's"
	}
	return kept, "its capacity reservation " + id + " is no longer selected"
}
