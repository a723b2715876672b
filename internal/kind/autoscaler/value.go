package autoscaler

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/words"
)

// Type is what a key's value looks like. It reads as the field's unit.
type Type string

// The types.
const (
	Boolean   Type = "true or false"
	Count     Type = "a whole number"
	Percent   Type = "0 to 100"
	Fraction  Type = "0 to 1"
	Duration  Type = "such as 30s or 10m"
	Expanders Type = "one, or several with commas"
)

var (
	aksExpanders = []string{"random", "least-waste", "most-pods", "priority"}
	allExpanders = append(slices.Clip(aksExpanders), "least-nodes", "price", "grpc")
	decimal      = regexp.MustCompile(`^(\d{1,9}(\.\d*)?|\.\d+)$`)
)

const wouldNotStart = ", and the autoscaler would not start"

// parse is Key.parse for one autoscaler. Profiles and manifests are both held to it.
func (t Target) parse(key Key, text string) (string, error) {
	value, err := key.parse(text)
	if err == nil && slices.Contains(strings.Split(value, ","), "least-nodes") && !t.OnAKS() && !t.Version.AtLeast(31) {
		return "", errors.New("the expander least-nodes needs version 1.31, and this autoscaler's is " + t.Version.String())
	}
	return value, err
}

// parse returns a value in one spelling, so that 10m and 10m0s compare equal. The error names the fix.
func (k Key) parse(text string) (string, error) {
	switch k.Type {
	case Boolean:
		if value, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(value), nil
		}
		return "", fmt.Errorf("%q is not a boolean; write true or false", text)
	case Duration:
		return k.parseDuration(text)
	case Expanders:
		return text, checkExpanders(strings.Split(text, ","))
	default:
		return k.parseNumber(text)
	}
}

func (k Key) parseDuration(text string) (string, error) {
	length, err := time.ParseDuration(text)
	switch {
	case err != nil && decimal.MatchString(text):
		return "", fmt.Errorf("%s has no unit"+wouldNotStart+"; write %[1]ss or %[1]sm", text)
	case err != nil || length < 0:
		return "", fmt.Errorf("%q is not a length of time; write one such as 30s, 10m or 1h", text)
	case length == 0 && k.positive:
		return "", errors.New("it cannot be zero; write a length such as " + k.upstream)
	default:
		return words.Duration(length), nil
	}
}

func (k Key) parseNumber(text string) (string, error) {
	number, _ := strconv.ParseFloat(text, 64) // The pattern decides.
	switch {
	case k.Type == Count && strings.Contains(text, ",") && spelling.Choice(text) != "":
		return "", fmt.Errorf("%q can be read in two ways; %s", text, spelling.Choice(text))
	case k.Type == Fraction && number > 1 && number <= 100:
		return "", fmt.Errorf("%s is more than a whole node; for %[2]g%% write %g", text, number, number/100)
	case !decimal.MatchString(text), k.Type == Fraction && number > 1, k.Type == Percent && number > 100,
		k.Type == Count && strings.Contains(text, "."):
		return "", fmt.Errorf("%q is not valid; write %s, such as %s", text, k.Type, k.upstream)
	case number == 0 && k.positive:
		return "", errors.New("it cannot be zero; write 1 or more")
	default:
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	}
}

func checkExpanders(chain []string) error {
	for i, name := range chain {
		switch {
		case !slices.Contains(allExpanders, name):
			return fmt.Errorf("%q is not an expander; use %s, with commas between several", name, words.Or(allExpanders))
		case slices.Contains(chain[:i], name):
			return fmt.Errorf("the expander %s is given twice"+wouldNotStart+"; keep one", name)
		case name == "random" && i < len(chain)-1:
			return errors.New("random is followed by another expander" + wouldNotStart + "; put it last")
		}
	}
	return nil
}

// forAKS converts a parsed value to the one form that AKS takes, and refuses rather than round.
func (k Key) forAKS(value string) (tree.Value, error) {
	switch {
	case k.aksBoolean:
		return tree.Of(value == "true"), nil
	case k.Type == Expanders && !slices.Contains(aksExpanders, value):
		return tree.Absent, fmt.Errorf("AKS takes one expander out of %s", words.Or(aksExpanders))
	case k.Type != Duration:
		return tree.Of(value), nil
	}
	length, _ := time.ParseDuration(value) // It has been parsed.
	unit, suffix, name := time.Second, "s", "seconds"
	if k.aksUnit == time.Minute || k.aksUnit == 0 && length > 0 && length%time.Minute == 0 {
		unit, suffix, name = time.Minute, "m", "minutes"
	}
	if length%unit != 0 {
		return tree.Absent, fmt.Errorf("AKS takes only whole %s here, and Berth does not round %s; write %d%s or %d%[4]s",
			name, value, length/unit, suffix, length/unit+1)
	}
	return tree.Of(fmt.Sprintf("%d%s", length/unit, suffix)), nil
}

// AKSDefaults is a whole AKS profile with nothing set.
func AKSDefaults() tree.Value {
	profile := map[string]tree.Value{}
	for _, key := range Keys {
		profile[key.Name], _ = key.forAKS(key.AKSDefault()) // A test holds the table to this.
	}
	return tree.Of(profile)
}

// Canonical spells values that mean the same alike.
func (k Key) Canonical(value string) string {
	if parsed, err := k.parse(value); err == nil {
		return parsed
	}
	return value
}
