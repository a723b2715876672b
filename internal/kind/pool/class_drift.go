package pool

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool/classhash"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// classDrift is what a change of a node class means for the nodes launched from it.
type classDrift struct {
	object  string
	changed bool
	// hashed are the edits that change the class's hash, and unknown those of fields that Berth does not know.
	hashed, unknown []plan.Cause
	// nextHash is the one that the provider will publish. It is empty if the class has none now.
	nextHash string
	// images are the ids that the class selects, if they are known and stay as they are.
	images []string
	// selections are the changed fields by which the class selects among the cloud's resources.
	selections []selection
}

// selection is a changed list of selector terms.
type selection struct {
	cause plan.Cause
	terms terms
	// keeps says whether a node's resources are still selected, and if not surely, why.
	keeps func(terms, *snapshot.Claim) (answer, string)
}

type answer int

const (
	unsure answer = iota
	yes
	no
)

var diskFields = []string{"blockDeviceMappings", "osDiskSizeGB", "ephemeralStorage"}

func newClassDrift(pool *snapshot.Pool, before, after *snapshot.Class) classDrift {
	if before == nil || after == nil || after.Ref.Kind == provider.Kwok.Kind {
		return classDrift{}
	}
	object := ClassRef(pool).String()
	d := classDrift{object: object}
	kind, was, will := after.Ref.Kind, before.Body.At("spec"), after.Body.At("spec")
	oldHash, oldKnown := classhash.Of(kind, was)
	newHash, newKnown := classhash.Of(kind, will)
	// Going by the difference cancels what else the provider hashes.
	published, err := strconv.ParseUint(before.Body.At("metadata", "annotations", snapshot.ClassHashAnnotation(before.Ref)).Text(), 10, 64)
	if err == nil && oldKnown && newKnown {
		d.nextHash = strconv.FormatUint(published^oldHash^newHash, 10)
	}
	if images := newTerms("amiSelectorTerms", before, after); kind == provider.AWS.Kind && slices.Equal(images.old, images.next) {
		d.images = lists.Map(images.selected, func(image cloudResource) string { return image.ID })
	}
	if was == will {
		return d
	}

	changes := plan.Changes(ClassRef(pool), before.Body, after.Body)
	fields := was.Members()
	maps.Copy(fields, will.Members())
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if was.At(name).Alike(will.At(name)) {
			continue
		}
		d.changed = true
		causes := func(reason string) []plan.Cause { return causesIn(changes, object, name, reason) }
		alone, _ := classhash.Of(kind, tree.Member(name).Set(was, will.At(name)))
		hashed := oldKnown && newKnown && alone != oldHash && newHash != oldHash
		switch {
		case kind == provider.AWS.Kind && (name == "amiFamily" || name == "amiSelectorTerms"):
			if classhash.ImageFamily(was) != classhash.ImageFamily(will) {
				d.hashed = append(d.hashed, causes("the image family of "+object+" changes")...)
			}
		case slices.Contains(diskFields, name) && (hashed || !oldKnown || !newKnown):
			d.hashed = append(d.hashed, causes("the disk of "+object+" changes")...)
		case hashed:
			d.hashed = append(d.hashed, causes(name+" of "+object+" changes, and only a new node can get the change")...)
		case !oldKnown || !newKnown || !classhash.Knows(kind, name, was.At(name)) || !classhash.Knows(kind, name, will.At(name)):
			d.unknown = append(d.unknown, causes(name+" of "+object+" changes, and only the cloud can tell whether the node still matches")...)
		}
		if judge := selectors[name]; judge != nil && kind == provider.AWS.Kind {
			d.selections = append(d.selections, selection{causes("")[0], newTerms(name, before, after), judge})
		}
	}
	return d
}

// causesIn has a cause for each line of the diff within a member of the spec. An edit that the diff does not show, such as `tags: {}`, gets one too.
func causesIn(changes []plan.Change, object, member, reason string) (causes []plan.Cause) {
	path := tree.Pointer("spec", member)
	for _, change := range changes {
		if strings.HasPrefix(change.Path+"/", path+"/") {
			causes = append(causes, plan.Cause{Object: object, Path: change.Path, Entry: change.Entry, Reason: reason})
		}
	}
	if causes == nil {
		return []plan.Cause{{Object: object, Path: path, Reason: reason}}
	}
	return lists.Distinct(causes)
}

// restores reports whether the class goes back to the hash that a claim was launched with.
func (d classDrift) restores(claim *snapshot.Claim) bool {
	return d.nextHash != "" && claim.ClassHash == d.nextHash
}

// mends reports whether the change takes back the edit for which Karpenter has marked a claim.
func (d classDrift) mends(claim *snapshot.Claim) bool {
	names := func(term tree.Value) bool { return claim.ImageID != "" && term.At("id").Text() == claim.ImageID }
	return claim.Drifted == "NodeClassDrift" && d.restores(claim) ||
		claim.Drifted == "AMIDrift" && slices.ContainsFunc(d.selections, func(s selection) bool { return slices.ContainsFunc(s.terms.next, names) })
}

// outdated reports whether a claim was launched from a version of the class that the change does not bring back.
func (d classDrift) outdated(claim *snapshot.Claim) bool {
	return d.nextHash != "" && claim.ClassHash != "" && !d.restores(claim) ||
		len(d.images) > 0 && claim.ImageID != "" && !slices.Contains(d.images, claim.ImageID)
}

// causes returns why a claim drifts from its class, and whether only the cloud can confirm it.
func (d classDrift) causes(claim *snapshot.Claim) (causes []plan.Cause, maybe bool) {
	if len(d.hashed) > 0 && !d.restores(claim) {
		return d.hashed, false
	}
	// Karpenter gives one reason, so a drift from the pool can hide one from the class.
	if claim.Drifted != "" && d.outdated(claim) {
		return []plan.Cause{{Object: d.object, Path: "/spec", Reason: "it was launched from an earlier version of " + d.object}}, false
	}
	possible := slices.Clone(d.unknown)
	for _, s := range d.selections {
		var kept answer
		kept, s.cause.Reason = s.keeps(s.terms, claim)
		switch kept {
		case no:
			causes = append(causes, s.cause)
		case unsure:
			possible = append(possible, s.cause)
		}
	}
	if len(causes) > 0 {
		return causes, false
	}
	return possible, len(possible) > 0
}
