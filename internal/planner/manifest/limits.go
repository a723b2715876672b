package manifest

import (
	"cmp"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
)

// MaxManifests is for those of one plan, each of which costs a dry run. What Berth skips does not count.
const MaxManifests = 500

// MaxWorkloads is for the workloads and PDBs of one plan, which cost no request.
const MaxWorkloads = 2000

// maxPlacements is for what is kept of those, together.
var maxPlacements = document.Size{Bytes: 2 << 20, Values: 80_000}

// tally adds up what is to be planned together, and refuses it as soon as that is too much.
type tally struct {
	documents, manifests, workloads int
	size, placements                document.Size
}

func (t *tally) addDocument(d document.Document) error {
	t.documents++
	return cmp.Or(document.CheckCount(t.documents), t.grow(document.SizeOf(d.Spec)))
}

func (t *tally) addManifest(m Manifest) error {
	t.manifests++
	if t.manifests > MaxManifests {
		return fault.New(fault.Invalid, "there are more than %d manifests to plan; plan them in several parts", MaxManifests)
	}
	size, metadata := document.SizeOf(m.Object), m.Object.At("metadata")
	return cmp.Or(
		size.Within(document.MaxObject, "a manifest", "shorten it, or leave it out"),
		document.CheckLength("the name", m.Source, m.Object.At("kind").Text(), metadata.At("name").Text(), metadata.At("namespace").Text()),
		t.grow(size),
	)
}

func (t *tally) addWorkload(m Manifest) error {
	t.workloads++
	if t.workloads > MaxWorkloads {
		return fault.New(fault.Invalid, "there are more than %d workloads and PDBs to plan; plan them in several parts", MaxWorkloads)
	}
	size, metadata := document.SizeOf(m.Object), m.Object.At("metadata")
	t.placements = t.placements.Plus(size)
	return cmp.Or(
		size.Within(document.MaxDocument, "a workload", "shorten its affinity and tolerations, or leave it out"),
		document.CheckLength("the name", m.Source, m.Unreadable, metadata.At("name").Text(), metadata.At("namespace").Text()),
		t.placements.Within(maxPlacements, "what there is to plan of workloads", "plan them in several parts"),
	)
}

func (t *tally) grow(size document.Size) error {
	t.size = t.size.Plus(size)
	return t.size.Within(document.MaxTogether, "what there is to plan", "plan it in several parts")
}

// CheckSize holds a bundle that was put together elsewhere to the limits that Add keeps.
func (b Bundle) CheckSize() error {
	var t tally
	for _, d := range b.Documents {
		if err := t.addDocument(d); err != nil {
			return err
		}
	}
	for _, m := range b.Manifests {
		add := t.addManifest
		if m.Object.Count() <= document.MaxObject.Values && IsWorkload(m.Object) {
			add = t.addWorkload
		}
		if err := add(m); err != nil {
			return err
		}
	}
	return document.CheckLength("the name", b.Skipped...)
}
