package tree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
)

// Conflict is a place that both sides of a merge changed, to different ends. The merge has Ours there.
type Conflict struct {
	// Path has the names of members, and the keys of list entries.
	Path               []string
	Base, Ours, Theirs Value
}

// Place names it as documents name their settings: limits.cpu.
func (c Conflict) Place() string { return strings.TrimSuffix(strings.Join(c.Path, "."), ".") }

// Within reports whether the place is a setting, or a part of it.
func (c Conflict) Within(setting string) bool {
	return setting != "" && strings.Contains("."+c.Place()+".", "."+setting+".")
}

// In returns what a value has at the conflict's place.
func (c Conflict) In(value Value) Value {
	for _, step := range c.Path {
		if value.IsList() {
			value = cmp.Or(sole(group(value, identity)[step]), sole(group(value, family)[step]))
		} else {
			value = value.At(step)
		}
	}
	return value
}

// Merge joins two edits of base, down to single members and list entries. Each value is a whole state, as a form shows it.
func Merge(base, ours, theirs Value) (Value, []Conflict) {
	var m merge
	return m.values(nil, base, ours, theirs), m.conflicts
}

// Keeps reports whether ours has all that theirs has changed in base.
func Keeps(base, ours, theirs Value) bool {
	merged, conflicts := Merge(base, ours, theirs)
	return len(conflicts) == 0 && len(Diff(ours, merged)) == 0
}

// MergeSparse is Merge for documents, where a list that is left out is not empty but the cluster's own, and so unknown.
func MergeSparse(base, ours, theirs Value) (Value, []Conflict) {
	m := merge{sparse: true}
	return m.values(nil, base, ours, theirs), m.conflicts
}

var (
	// identities are the members that tell a list's entries apart. The last three are a budget's.
	identities = []string{"key", "effect", "name", "schedule", "duration", "reasons"}
	// indivisible members mean nothing in parts.
	indivisible = []string{"assignment", "create", "freeze", "consolidationWindow"}
	// overlays are the lists of a document that add to the cluster's own, and so are empty when left out.
	overlays = []string{"taints", "requirements", "tolerations", "env", "remove"}
)

type merge struct {
	sparse    bool
	conflicts []Conflict
}

func (m *merge) values(path []string, base, ours, theirs Value) Value {
	all := func(is func(Value) bool) bool {
		return !slices.ContainsFunc([]Value{base, ours, theirs}, func(v Value) bool { return v != Absent && !is(v) })
	}
	name := ""
	if len(path) > 0 {
		name = path[len(path)-1]
	}
	switch {
	case ours.Alike(base):
		return theirs
	case theirs.Alike(base), theirs.Alike(ours):
		return ours
	case all(Value.IsObject) && !slices.Contains(indivisible, name):
		return m.members(path, base, ours, theirs)
	case all(Value.IsList) && m.divisible(name, base, ours, theirs):
		return m.lists(path, base, ours, theirs)
	default:
		return m.conflict(path, base, ours, theirs)
	}
}

func (m *merge) conflict(path []string, base, ours, theirs Value) Value {
	m.conflicts = append(m.conflicts, Conflict{Path: slices.Clone(path), Base: base, Ours: ours, Theirs: theirs})
	return ours
}

func (m *merge) members(path []string, base, ours, theirs Value) Value {
	was, mine, others := base.Members(), ours.Members(), theirs.Members()
	merged := map[string]Value{}
	for _, name := range union(mine, others) {
		if value := m.values(append(path, name), was[name], mine[name], others[name]); value != Absent {
			merged[name] = value
		}
	}
	if len(merged) == 0 && len(path) > 0 {
		return Absent
	}
	return Object(merged)
}

// divisible reports whether lists can be merged by entry. Taking a list of choices away allows them all, which no entry can say.
func (m *merge) divisible(name string, base, ours, theirs Value) bool {
	switch {
	case slices.Contains(overlays, name):
		return true
	case m.sparse:
		return base != Absent && ours != Absent && theirs != Absent
	default:
		return ours != Absent && theirs != Absent || hasObjects(base)
	}
}

func hasObjects(list Value) bool { return slices.ContainsFunc(list.Items(), Value.IsObject) }

// lists keeps our order, so that an index in an error still names the row that was typed.
func (m *merge) lists(path []string, base, ours, theirs Value) Value {
	keyOf := keys(base, ours, theirs)
	was, mine, others := group(base, keyOf), group(ours, keyOf), group(theirs, keyOf)
	merged, seen := []Value{}, map[string]bool{}
	for _, item := range slices.Concat(ours.Items(), theirs.Items()) {
		key := keyOf(item)
		if !seen[key] {
			merged = append(merged, m.entries(append(path, key), was[key], mine[key], others[key])...)
		}
		seen[key] = true
	}
	switch {
	case len(merged) > 0:
		return List(merged)
	case !hasObjects(base) && len(ours.Items()) > 0 && len(theirs.Items()) > 0: // Each took out the choices that the other kept.
		return m.conflict(path, base, ours, theirs)
	case ours == Absent || theirs == Absent:
		return Absent
	default:
		return List(merged)
	}
}

// entries merges those that have one key. Mostly there is one on each side, or none.
func (m *merge) entries(path []string, base, ours, theirs []Value) []Value {
	if len(base) <= 1 && len(ours) == 1 && len(theirs) == 1 && path[len(path)-1] != "" && valuesMerge(ours[0], theirs[0]) {
		return []Value{m.values(path, sole(base), ours[0], theirs[0])}
	}
	weRemoved, _ := Without(base, ours)
	weAdded, _ := Without(ours, base)
	theyRemoved, _ := Without(base, theirs)
	theyAdded, _ := Without(theirs, base)
	onlyWeRemoved, _ := Without(weRemoved, theyRemoved)
	onlyTheyRemoved, _ := Without(theyRemoved, weRemoved)
	onlyTheyAdded, _ := Without(theyAdded, weAdded)
	onlyWeAdded, _ := Without(weAdded, theyAdded)

	bothReplaced := len(onlyWeRemoved) < len(weRemoved) && len(onlyWeAdded)+len(onlyTheyAdded) > 0
	bothCreated := len(base) == 0 && path[len(path)-1] != "" && len(onlyWeAdded) > 0 && len(onlyTheyAdded) > 0
	if bothReplaced || bothCreated {
		m.conflict(path, sole(base), sole(ours), sole(theirs))
		return ours
	}
	kept, _ := Without(ours, onlyTheyRemoved)
	return append(kept, onlyTheyAdded...)
}

// valuesMerge is false where values mean something else under another operator, or are a comparison's one bound.
func valuesMerge(ours, theirs Value) bool {
	operator := ours.At("operator")
	return operator == theirs.At("operator") && !slices.Contains([]string{"Gt", "Gte", "Lt", "Lte"}, operator.Text())
}

// sole is the one entry, or the list of several.
func sole(entries []Value) Value {
	switch len(entries) {
	case 0:
		return Absent
	case 1:
		return entries[0]
	default:
		return List(entries)
	}
}

func group(list Value, keyOf func(Value) string) map[string][]Value {
	return lists.GroupBy(list.Items(), keyOf)
}

// keys tells entries apart by identity. Where both sides have changed or removed a family's only entry, they have edited the same row.
func keys(base, ours, theirs Value) func(Value) string {
	was, mine, others := group(base, family), group(ours, family), group(theirs, family)
	return func(item Value) string {
		name := family(item)
		if len(was[name]) != 1 || len(mine[name]) > 1 || len(others[name]) > 1 {
			return identity(item)
		}
		old := identity(was[name][0])
		if identity(sole(mine[name])) == old || identity(sole(others[name])) == old {
			return identity(item)
		}
		return name
	}
}

// identity is empty for an entry that has nothing to go by.
func identity(item Value) string { return strings.Join(identityParts(item), ":") }

// family is what an entry keeps when a taint's effect or a budget's duration is edited.
func family(item Value) string { return cmp.Or(identityParts(item)...) }

func identityParts(item Value) (parts []string) {
	if !item.IsObject() {
		return []string{item.Text()}
	}
	for _, name := range identities {
		if part := item.At(name); part != Absent {
			parts = append(parts, part.Text())
		}
	}
	return parts
}
