package document

import (
	"encoding/json"
	"regexp"

	"github.com/berth-dev/berth/internal/document/tree"
)

// surrogates also matches an escaped backslash, so that what follows one is not taken for an escape.
var surrogates = regexp.MustCompile(`\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..`)

// joinSurrogates spells out the one escape that JSON has and YAML lacks. Python, and so az, writes emoji with it.
func joinSurrogates(input []byte) []byte {
	if !json.Valid(input) {
		return input
	}
	return surrogates.ReplaceAllFunc(input, func(escape []byte) []byte {
		if string(escape) == `\\` {
			return escape
		}
		return []byte(tree.Value(`"` + string(escape) + `"`).Text())
	})
}
