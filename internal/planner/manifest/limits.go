package manifest

import (
	"cmp"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
)

// MaxManifests is for those of one plan, each of which costs a dry run. What Berth skips does not count.
const MaxManifests = 500

// tally adds up what is to be planned together, and refuses it as soon as that is too much.
type tally struct {
	documents, manifests int
	size                 document.Size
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
		if err := t.addManifest(m); err != nil {
			return err
		}
	}
	return document.CheckLength("the name", b.Skipped...)
}
