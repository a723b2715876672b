package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/berth-dev/berth/internal/lists"
)

// Control is one labelled input, select or group of checkboxes.
type Control struct {
	Name, Label, Unit, Help, Placeholder, Autocomplete string
	// ID is needed only where several controls share a Name.
	ID string
	// List is the id of a datalist that has suggestions for it.
	List string
	// Type is that of the input; text, if empty.
	Type  string
	Value string
	// Options make the control a select, or with Type checkbox or radio, a group of those.
	Options []Option
	Checked []string
	Long    bool // takes more of its row
	Errors  []string
	Focus   bool
}

// Option is one choice. Its Label, if empty, is its Value.
type Option struct{ Value, Label, Help string }

// Options makes choices that read as they are sent.
func Options[T ~string](values ...T) []Option {
	return lists.Map(values, func(value T) Option { return Option{Value: string(value)} })
}

// AnyOf is Options after a choice that leaves the matter open.
func AnyOf[T ~string](values []T) []Option {
	return append([]Option{{Label: "Any"}}, Options(values...)...)
}

func (o Option) text() string { return cmp.Or(o.Label, o.Value) }

func (c Control) ElementID() string {
	return "f-" + strings.NewReplacer(".", "-", "/", "-", ":", "-").Replace(cmp.Or(c.ID, c.Name))
}

func (c Control) group() bool { return c.Type == "checkbox" || c.Type == "radio" }

// choices includes the present value even if it is not on offer, so that showing a form never changes it.
func (c Control) choices() []Option {
	if slices.ContainsFunc(c.Options, func(o Option) bool { return o.Value == c.Value }) {
		return c.Options
	}
	return append([]Option{{Value: c.Value}}, c.Options...)
}

func (c Control) Attributes() templ.OrderedAttributes {
	attributes := templ.OrderedAttributes{{Key: "id", Value: c.ElementID()}, {Key: "name", Value: c.Name}, {Key: "autofocus", Value: c.Focus}}
	add := func(key, value string) { attributes = append(attributes, templ.KV[string, any](key, value)) }
	if len(c.Errors) > 0 {
		add("aria-invalid", "true")
		add("aria-describedby", c.ElementID()+"-errors")
	}
	if c.Placeholder != "" {
		add("placeholder", c.Placeholder)
	}
	if c.List != "" {
		add("list", c.List)
	}
	if c.Autocomplete != "" {
		add("autocomplete", c.Autocomplete)
	}
	return attributes
}

// FocusFirstError moves the focus to the first control that has an error.
func FocusFirstError(controls ...*Control) {
	if i := slices.IndexFunc(controls, func(c *Control) bool { return len(c.Errors) > 0 }); i >= 0 {
		controls[i].Focus = true
	}
}
