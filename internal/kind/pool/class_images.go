package pool

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
)

// releaseInName finds the version in the name of an image that an alias can select.
var releaseInName = regexp.MustCompile(`^(?:amazon-eks-.*-v(\d{8})|bottlerocket-aws-k8s-.*-v(\d+\.\d+\.\d+)(?:-\w+)?)$`)

// keepsImage says whether the class still gives a node the image that it has. Of the selected images that suit a node, only the newest counts.
func (t terms) keepsImage(claim *snapshot.Claim) (answer, string) {
	ids := lists.Distinct(lists.Map(t.next, idOf))
	had, pinned := t.releaseOf(claim), pinnedRelease(t.next)
	switch {
	case within(t.old, t.next) && within(t.next, t.old):
		return yes, ""
	case had != "" && pinned != "" && had != pinned:
		return no, "its image is of release " + had + ", and " + pinned + " is now selected"
	case had != "" && had == pinned && aliasOf(t.old) != "":
		return yes, ""
	case claim.ImageID == "" || len(ids) == 0 || !onlyIDs(t.next):
	case !slices.Contains(ids, claim.ImageID):
		return no, "its image " + claim.ImageID + " is no longer selected"
	case !slices.ContainsFunc(ids, func(id string) bool { return t.rivals(id, claim) }):
		return yes, ""
	}
	return unsure, "the image selection changes, and only the cloud can tell which image it now gives"
}

// rivals reports whether an image could take the place of a node's own.
func (t terms) rivals(id string, claim *snapshot.Claim) bool {
	lostBefore := slices.Contains(lists.Map(t.old, idOf), id) && t.image(claim.ImageID).ID != ""
	otherArch := slices.ContainsFunc(t.image(id).Requirements, func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == corev1.LabelArchStable && r.Operator == corev1.NodeSelectorOpIn && !slices.Contains(r.Values, claim.Labels[r.Key])
	})
	return id != claim.ImageID && !lostBefore && !otherArch
}

// image is zero unless the status lists it.
func (t terms) image(id string) cloudResource {
	return lists.Find(t.selected, func(image cloudResource) bool { return image.ID == id })
}

// releaseOf is the version of a node's image, or empty if it is not known.
func (t terms) releaseOf(claim *snapshot.Claim) string {
	image := t.image(claim.ImageID)
	if found := releaseInName.FindStringSubmatch(image.Name); found != nil {
		return "v" + found[1] + found[2]
	}
	if image.ID == "" {
		return "" // It may have been launched under an earlier class.
	}
	return pinnedRelease(t.old)
}

// aliasOf is empty unless the terms are an alias, which the CRD allows only alone.
func aliasOf(terms []tree.Value) string {
	if len(terms) != 1 {
		return ""
	}
	return terms[0].At("alias").Text()
}

// pinnedRelease is the version that an alias names. Bottlerocket's may be written without the v.
func pinnedRelease(terms []tree.Value) string {
	_, version, _ := strings.Cut(aliasOf(terms), "@")
	if version == "" || version == "latest" {
		return ""
	}
	return "v" + strings.TrimPrefix(version, "v")
}
