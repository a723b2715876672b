package file

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"strings"
)

// envelope is what says of an object or a list which it is.
type envelope struct {
	APIVersion, Kind string
	Metadata         struct{ Name, Continue string }
	Items            json.RawMessage
}

// list takes a List's items as they come.
type list struct {
	loader *loader
	// of is the list's own envelope, as far as that came before the items.
	of envelope
	// Items that have no kind wait here, packed, if the list names its own only after them.
	waiting bytes.Buffer
	packer  *gzip.Writer
}

func (l *loader) newList(known []byte) *list {
	items := &list{loader: l}
	_ = json.Unmarshal(known, &items.of) // A mistake in it is reported at the end.
	return items
}

func (l *list) add(item []byte) error {
	err := l.loader.add(item, l.of)
	if !errors.Is(err, errNoKind) || l.of.Kind != "" && l.of.APIVersion != "" {
		return err
	}
	if l.packer == nil {
		l.packer, _ = gzip.NewWriterLevel(&l.waiting, gzip.BestSpeed) // The level is valid.
	}
	_, err = l.packer.Write(item)
	return err
}

// end takes all of the list but its items.
func (l *list) end(rest []byte) error {
	switch err := json.Unmarshal(rest, &l.of); {
	case err != nil:
		return errNoObjects
	case strings.HasPrefix("Lis", l.of.Kind): // kubectl writes the kind last.
		return errCutShort
	case l.of.Metadata.Continue != "":
		return errors.New("it is only the first page of a list. " + howToTake)
	}
	l.loader.noteList(l.of)
	if l.packer == nil {
		return nil
	}
	if err := l.packer.Close(); err != nil {
		return err
	}
	unpacked, err := gzip.NewReader(&l.waiting)
	if err != nil {
		return err
	}
	for decoder := json.NewDecoder(unpacked); err == nil && decoder.More(); {
		var item json.RawMessage
		err = decoder.Decode(&item)
		if err == nil {
			err = l.loader.add(item, l.of)
		}
	}
	return err
}
