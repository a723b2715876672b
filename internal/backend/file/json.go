package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errNoObjects = errors.New("it is not Kubernetes objects, and may be a table. " + howToTake)

// readJSON reads objects, Lists and arrays, one after another. It holds one item at a time.
func (l *loader) readJSON(in io.Reader) error {
	decoder := json.NewDecoder(in)
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case token == json.Delim('{'):
			err = l.readMembers(decoder)
		case token == json.Delim('['):
			err = readItems(decoder, func(item []byte) error { return l.add(item, envelope{}) })
		case err == nil:
			return errNoObjects
		}
		if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
			return fmt.Errorf("it is not valid JSON after byte %d: %w. Take the snapshot again, with no messages mixed in", decoder.InputOffset(), err)
		} else if err != nil {
			return err
		}
	}
}

func (l *loader) readMembers(decoder *json.Decoder) error {
	members := map[string]json.RawMessage{}
	var items *list
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string) // The decoder allows nothing else here.
		if strings.EqualFold(name, "items") {
			items = l.newList(joined(members))
			err = items.readJSON(decoder)
		} else {
			var member json.RawMessage
			err = decoder.Decode(&member)
			members[name] = member
		}
		if err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return err
	}
	if items != nil {
		return items.end(joined(members))
	}
	return l.add(joined(members), envelope{})
}

func joined(members map[string]json.RawMessage) []byte {
	text, _ := json.Marshal(members) // They have been decoded.
	return text
}

func (l *list) readJSON(decoder *json.Decoder) error {
	token, err := decoder.Token()
	switch token {
	case nil:
		return err
	case json.Delim('['):
		return readItems(decoder, l.add)
	default:
		return errNoObjects
	}
}

// readItems reads the rest of an array.
func readItems(decoder *json.Decoder, visit func([]byte) error) error {
	var item json.RawMessage
	for decoder.More() {
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
