package pool

import (
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// classDrift is what a change of a node class means for the nodes launched from it.
type classDrift struct {
	certain, possible, image []plan.Cause
	// imageIDs are all the images that the class now allows, if its terms name them.
	imageIDs []string
}

func (d classDrift) any() bool { return len(d.certain)+len(d.possible)+len(d.image) > 0 }

// The fields of a class's spec that its provider hashes, so that every node drifts, and those that drift none.
// Of any other, only the cloud can tell.
var (
	hashedFields = map[string][]string{
		provider.AWS.Kind: {
			"associatePublicIPAddress", "blockDeviceMappings", "context", "detailedMonitoring", "instanceProfile", "instanceStorePolicy",
			"kubelet", "metadataOptions", "role", "tags", "userData",
		},
		provider.Azure.Kind: {"fipsMode", "imageFamily", "kubelet", "maxPods", "osDiskSizeGB", "vnetSubnetID"},
	}
	inertFields = map[string][]string{provider.AWS.Kind: {"amiFamily", "ipPrefixCount"}, provider.Azure.Kind: {"tags"}}
	diskFields  = []string{"blockDeviceMappings", "osDiskSizeGB", "ephemeralStorage"}
)

func newClassDrift(pool *snapshot.Pool, before, after *snapshot.Class) classDrift {
	var drift classDrift
	if before == nil || after == nil || before.Body == after.Body || after.Ref.Kind == provider.Kwok.Kind {
		return drift
	}
	newFamily := imageFamily(before.Body) != imageFamily(after.Body)
	for _, change := range plan.Changes(ClassRef(pool), before.Body, after.Body) {
		cause := plan.Cause{Object: change.Object, Path: change.Path, Entry: change.Entry}
		field, _, _ := strings.Cut(strings.TrimPrefix(change.Path, "/spec/"), "/")
		switch isImage := change.Path == amiTerms.String() || change.Path == amiFamily.String(); {
		case isImage && newFamily:
			cause.Reason = "the image family of " + change.Object + " changes"
			drift.certain = append(drift.certain, cause)
		case change.Path == amiTerms.String():
			drift.image = append(drift.image, cause)
		case slices.Contains(diskFields, field):
			cause.Reason = "the disk of " + change.Object + " changes"
			drift.certain = append(drift.certain, cause)
		case slices.Contains(hashedFields[after.Ref.Kind], field):
			cause.Reason = field + " of " + change.Object + " changes, and nodes get it only at launch"
			drift.certain = append(drift.certain, cause)
		case !slices.Contains(inertFields[after.Ref.Kind], field):
			cause.Reason = field + " of " + change.Object + " changes, and only the cloud can tell whether the node still matches"
			drift.possible = append(drift.possible, cause)
		}
	}
	for _, term := range amiTerms.Get(after.Body).Items() {
		drift.imageIDs = append(drift.imageIDs, term.At("id").Text())
	}
	if slices.Contains(drift.imageIDs, "") {
		drift.imageIDs = nil
	}
	return drift
}

// causes returns why a claim drifts from its class, and whether only the cloud can confirm it.
func (d classDrift) causes(claim *snapshot.Claim) (causes []plan.Cause, maybe bool) {
	if len(d.certain) > 0 {
		return lists.Distinct(d.certain), false
	}
	causes = lists.Distinct(d.possible)
	if len(d.image) == 0 || slices.Equal(d.imageIDs, []string{claim.ImageID}) {
		return causes, len(causes) > 0
	}
	cause := d.image[0]
	if d.imageIDs != nil && claim.ImageID != "" && !slices.Contains(d.imageIDs, claim.ImageID) {
		cause.Reason = "its image " + claim.ImageID + " is no longer selected"
		return []plan.Cause{cause}, false
	}
	cause.Reason = "the image selection changes, and only the cloud can tell which image it now gives"
	return append(causes, cause), true
}
