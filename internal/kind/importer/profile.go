package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/words"
)

// profileName is for a profile whose input names no cluster.
const profileName = "imported"

// isProfile knows one by its keys, so that ARM's, Pulumi's, the CLI's and Helm's extraArgs are all found.
func isProfile(_ string, members object) bool {
	for name, member := range members {
		if _, known := autoscaler.KeyFor(name); known && !member.IsObject() && !member.IsList() {
			return true
		}
	}
	return false
}

func (c *conversion) profile(p part) error {
	var m mistakes
	settings, members := autoscaler.Settings{}, p.value.Members()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if members[name] == tree.Absent {
			continue
		}
		key, value, err := c.setting(p.at(name), name, members[name].Text())
		switch earlier, repeated := settings[key]; {
		case err != nil:
			m.add(p.at(name), "%v", err)
		case repeated && earlier != value:
			m.add(p.at(name), "%s is given twice, as %s and %s; keep one", key, earlier, value)
		case key != "":
			settings[key] = value
		}
	}
	c.addProfile(settings)
	return m.err()
}

// expression is a value that ARM, Pulumi, Helm, a shell or the kubelet has yet to fill in.
var expression = regexp.MustCompile(`^\s*\[\w+\(|\$[({\w]|\{\{`)

// setting reads one. The key is empty if it does not carry over, and then it has been listed.
func (c *conversion) setting(path, name, text string) (key string, _ document.Scalar, _ error) {
	switch found, known := autoscaler.KeyFor(name); {
	case !known:
		c.omitUnknown(path, words.Nearest(name, autoscaler.KeyNames))
	case strings.TrimSpace(text) == "":
		c.omit("no value", path)
	case expression.MatchString(text):
		c.omit("an expression, whose value Berth cannot know", path)
	default:
		value, err := found.Read(text)
		return found.Name, document.Scalar(value), err
	}
	return "", "", nil
}

func (c *conversion) addProfile(settings autoscaler.Settings) {
	if len(settings) > 0 {
		c.add(autoscaler.KindName, profileName, tree.Of(autoscaler.Spec{Settings: settings}))
	}
}
