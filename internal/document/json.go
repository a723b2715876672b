package document

import (
	"bytes"
	"encoding/json"

	"github.com/berth-dev/berth/internal/fault"
)

// CheckJSON finds in valid JSON what encoding/json lets pass: a field that is given twice, and nesting past the limit.
func CheckJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return checkJSON(decoder, "", 0)
}

func checkJSON(decoder *json.Decoder, path string, depth int) error {
	opening, err := decoder.Token()
	if _, nests := opening.(json.Delim); err != nil || !nests {
		return err
	}
	if depth > maxDepth {
		return fault.New(fault.Invalid, "the input nests more than %d levels deep; flatten it", maxDepth)
	}
	for seen := map[string]bool{}; decoder.More(); {
		below := path
		if opening == json.Delim('{') {
			token, _ := decoder.Token() // It is valid, so this is a name.
			name, _ := token.(string)
			if below = path + "." + name; seen[name] {
				return fault.InFields(fault.Field{Path: below[1:], Message: below[1:] + " is given twice; keep one"})
			}
			seen[name] = true
		}
		if err := checkJSON(decoder, below, depth+1); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
