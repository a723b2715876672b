package plan

import (
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/tree"
)

// Hidden stands in for a value that the reader may not see.
const Hidden = "(hidden)"

// Conceal hides the values of environment variables, wherever they are: people put passwords in them.
func Conceal(value tree.Value) tree.Value {
	switch {
	case !strings.Contains(string(value), `"env"`):
		return value
	case value.IsList():
		items := value.Items()
		for i, item := range items {
			items[i] = Conceal(item)
		}
		return tree.Of(items)
	case value.IsObject():
		members := value.Members()
		for name, member := range members {
			if members[name] = Conceal(member); name == "env" && member.IsList() {
				members[name] = concealVariables(member.Items())
			}
		}
		return tree.Of(members)
	default:
		return value
	}
}

func concealVariables(variables []tree.Value) tree.Value {
	for i, variable := range variables {
		variables[i] = tree.Member("value").Set(variable, tree.Of(Hidden))
	}
	return tree.Of(variables)
}

// Concealed returns the plan for a reader who may not see sensitive values.
func (p Plan) Concealed() Plan {
	p.Edits, p.Targets = slices.Clone(p.Edits), slices.Clone(p.Targets)
	for i, edit := range p.Edits {
		p.Edits[i].Spec, p.Edits[i].Previous = Conceal(edit.Spec), Conceal(edit.Previous)
	}
	for i, target := range p.Targets {
		p.Targets[i].Changes = slices.Clone(target.Changes)
		p.Targets[i].Exports = slices.Clone(target.Exports)
		for j, export := range target.Exports {
			if export.Sensitive { // Left out whole: with "(hidden)" in it, it could be committed.
				p.Targets[i].Exports[j].Text = ""
			}
		}
		for j, change := range target.Changes {
			if change.Sensitive && change.Before != nil {
				p.Targets[i].Changes[j].Before = new(Hidden)
			}
			if change.Sensitive && change.After != nil {
				p.Targets[i].Changes[j].After = new(Hidden)
			}
		}
	}
	return p
}

// sensitive reports whether a line of a diff shows what Conceal hides.
func sensitive(d tree.Difference) bool {
	return strings.HasSuffix(d.Path, "/env") && d.Entry != "" || Conceal(d.Before) != d.Before || Conceal(d.After) != d.After
}
