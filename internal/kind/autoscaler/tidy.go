package autoscaler

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/document/tree"
)

// Tidy gives a spec's values their clean form.
func (Kind) Tidy(spec tree.Value) tree.Value {
	return document.Tidy[Spec](spec, func(path, text string) string {
		if key, known := keyNamed(strings.TrimPrefix(path, "settings.")); known {
			return key.respell(text)
		}
		return strings.TrimSpace(text)
	})
}

// Read returns the clean form of a value that a person wrote. The error names the fix.
func (k Key) Read(text string) (string, error) {
	text = k.respell(text)
	_, err := k.parse(text)
	return text, err
}

// respell is no part of parse, which also reads live flags: the autoscaler does not start with `10 min`.
func (k Key) respell(text string) string {
	switch k.Type {
	case Boolean:
		return spelling.Switch(text)
	case Duration:
		return spelling.Duration(text)
	case Expanders:
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), ",")
	}
	text = spelling.Number(text)
	switch number, percent := strings.CutSuffix(text, "%"); {
	case !percent || k.Type == Count || !decimal.MatchString(number):
		return text
	case k.Type == Percent:
		return number
	default:
		if share, _ := strconv.ParseFloat(number+"e-2", 64); share <= 1 { // Dividing would leave rounding errors in the digits.
			return strconv.FormatFloat(share, 'f', -1, 64)
		}
		return text
	}
}

var separators = strings.NewReplacer("-", "", "_", "")

func fold(name string) string { return strings.ToLower(separators.Replace(strings.TrimSpace(name))) }

var foldedNames = func() map[string]string {
	names := map[string]string{fold(parallelism): bulkDelete}
	for _, key := range Keys {
		names[fold(key.Name)], names[fold(key.terraformName())] = key.Name, key.Name
	}
	return names
}()

// KeyFor finds a key however a tool spells it: scan-interval, scanInterval or scan_interval.
func KeyFor(name string) (Key, bool) { return keyNamed(foldedNames[fold(name)]) }
