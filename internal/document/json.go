package document

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

// maxJSONValues has room for MaxTogether twice over, for a plan with a base, each with its fields' lines, and for the names of what was skipped.
const maxJSONValues = 300_000

// DecodeJSON is Decode for a request's body. It also finds what encoding/json lets pass: a field that is given twice, and what is past the limits.
func DecodeJSON[T any](text []byte) (body T, err error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return body, fault.New(fault.Invalid, "The body is not JSON: %v.", err)
	}
	// It is not canonical, but Decode only takes it apart. To parse it whole would cost up to a hundred times its size.
	value := tree.Value(compact.String())
	if value == "null" {
		return body, nil
	}
	if value.Count() > maxJSONValues {
		return body, fault.New(fault.Invalid, "the body has more than %d values; send less at a time", maxJSONValues)
	}
	if err := checkJSON(value, nil, 0, 0); err != nil {
		return body, err
	}
	return Decode[T](value, "")
}

// checkJSON takes the names that lead to the value, and their length together.
func checkJSON(value tree.Value, path []string, length, depth int) error {
	if depth > maxDepth && (value.IsList() || value.IsObject()) {
		return fault.New(fault.Invalid, "the input nests more than %d levels deep; flatten it", maxDepth)
	}
	for _, item := range value.Items() {
		if err := checkJSON(item, path, length, depth+1); err != nil {
			return err
		}
	}
	seen := map[string]bool{}
	for name, member := range value.All() {
		below := append(path, name)
		if length+len(name) > maxJSONPath {
			return fault.New(fault.Invalid, "the names that lead to %.40q are longer than %d characters together; shorten them", name, maxJSONPath)
		}
		if seen[name] {
			at := strings.Join(below, ".")
			return fault.InFields(fault.Field{Path: at, Message: at + " is given twice; keep one"})
		}
		seen[name] = true
		if err := checkJSON(member, below, length+len(name), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// maxJSONPath leaves room for what a request wraps a manifest's paths in.
const maxJSONPath = MaxName + 500
