package repository

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/visible"
)

// rebase returns an object as a file has it, with a change that was planned on the cluster's. Its errors are clauses.
// The two may differ in defaults, placeholders and spelling, and in any field that the change leaves alone.
func rebase(object tree.Value, r plan.Rewrite) (tree.Value, error) {
	next, err := rebaseValue("", object, r.Before, r.After)
	if err != nil {
		return tree.Absent, err
	}
	// By this same test the change will be known to have arrived.
	changed := plan.Diff(r.Before, r.After)
	for _, d := range plan.Diff(r.After, plan.Content(next)) {
		same := func(c tree.Difference) bool { return c.Path == d.Path && c.Entry == d.Entry }
		// Of a list without keys, the entries that stay may be placeholders, and stand for the cluster's.
		stands := d.Entry == "" && manifest.HasPlaceholder(at(next, d.Path))
		if !planner.Respelt(d) && !stands && slices.ContainsFunc(changed, same) && !manifest.HasPlaceholder(d.After) {
			return tree.Absent, mismatch(d.Path, d.After)
		}
	}
	if visible.CountHidden(next) > visible.CountHidden(object) {
		return tree.Absent, errHidden
	}
	return next, nil
}

var errHidden = errors.New("the edit needs values that are hidden from viewers and in snapshots; use an editor's token, or --context")

// at follows a JSON pointer.
func at(value tree.Value, pointer string) tree.Value {
	for _, name := range strings.Split(pointer, "/")[1:] {
		index, err := strconv.Atoi(name)
		if items := value.Items(); err == nil && index < len(items) {
			value = items[index]
		} else {
			value = value.At(tree.PointerName(name))
		}
	}
	return value
}

func mismatch(path string, file tree.Value) error {
	if manifest.HasPlaceholder(file) {
		return fmt.Errorf("%s has a placeholder; change the value where it is defined", plan.FieldName(path))
	}
	return fmt.Errorf("%s is not what the cluster has, so the edit would do more than the plan; bring the two into line first", plan.FieldName(path))
}

func alike(path string, a, b tree.Value) bool {
	return !slices.ContainsFunc(plan.Diff(a, b), func(d tree.Difference) bool {
		d.Path = path + d.Path
		return !planner.Respelt(d)
	})
}

func rebaseValue(path string, file, before, after tree.Value) (tree.Value, error) {
	all := func(is func(tree.Value) bool) bool {
		return !slices.ContainsFunc([]tree.Value{file, before, after}, func(v tree.Value) bool { return v != tree.Absent && !is(v) })
	}
	switch {
	case before == after:
		return file, nil
	case all(tree.Value.IsObject):
		return rebaseObject(path, file, before, after)
	case file == tree.Absent: // It leaves the field to its default.
		return after, nil
	case all(tree.Value.IsList):
		return rebaseList(path, file.Items(), before.Items(), after)
	case alike(path, file, after):
		return file, nil
	case !alike(path, file, before):
		return tree.Absent, mismatch(path, file)
	default:
		return speltLike(path, file, after), nil
	}
}

// speltLike keeps a limit with its quotes or without. It is a quantity either way.
func speltLike(path string, old, next tree.Value) tree.Value {
	_, err := strconv.ParseUint(next.Text(), 10, 63)
	switch {
	case err != nil || !strings.HasPrefix(path, "/spec/limits/"):
		return next
	case strings.HasPrefix(string(old), `"`):
		return tree.Of(next.Text())
	default:
		return tree.Value(next.Text())
	}
}

func rebaseObject(path string, file, before, after tree.Value) (_ tree.Value, err error) {
	members, was, now := file.Members(), before.Members(), after.Members()
	for _, name := range lists.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))) {
		if was[name] == now[name] {
			continue
		}
		// The field may be the one whose name is a placeholder.
		if _, has := members[name]; !has && was[name] != tree.Absent && manifest.HasPlaceholder(tree.Of(slices.Collect(maps.Keys(members)))) {
			return tree.Absent, mismatch(path, file)
		}
		members[name], err = rebaseValue(path+tree.Pointer(name), members[name], was[name], now[name])
		if err != nil {
			return tree.Absent, err
		}
		if members[name] == tree.Absent {
			delete(members, name)
		}
	}
	if len(members) == 0 && after != "{}" {
		return tree.Absent, nil
	}
	if name := plan.RequiredIn(path); file == tree.Absent && now[name] != tree.Absent {
		members[name] = now[name]
	}
	return tree.Object(members), nil
}

func rebaseList(path string, file, before []tree.Value, list tree.Value) (_ tree.Value, err error) {
	after := list.Items()
	if alike(path, tree.List(file), tree.List(after)) {
		return tree.List(file), nil
	}
	places := placesIn(file, before)
	// Each item of the file becomes none, one or several. The first entry is for those that come before them all.
	becomes, last := append([][]tree.Value{nil}, lists.Map(file, func(item tree.Value) []tree.Value { return []tree.Value{item} })...), 0
	for _, pair := range tree.Align(before, after) {
		if pair.Before < 0 {
			if item := after[pair.After]; !slices.Contains(file, item) || slices.Contains(before, item) {
				becomes[last] = append(becomes[last], item)
			}
			continue
		}
		place, old, next := places[pair.Before], before[pair.Before], tree.Absent
		if pair.After >= 0 {
			next = after[pair.After]
		}
		switch {
		case place < 0 && old == next:
			continue
		case place < 0:
			return tree.Absent, mismatch(path, tree.List(file))
		case next == tree.Absent && manifest.HasPlaceholder(file[place]):
			return tree.Absent, mismatch(path, file[place])
		case next == tree.Absent:
			becomes[place+1] = becomes[place+1][1:]
		default:
			becomes[place+1][0], err = rebaseValue(path+tree.Pointer(strconv.Itoa(place)), file[place], old, next)
		}
		if err != nil {
			return tree.Absent, err
		}
		last = place + 1
	}
	items := slices.Concat(becomes...)
	if len(items) == 0 {
		return list, nil
	}
	return tree.List(items), nil
}

// placesIn has the place in a file's list of each item of the cluster's, or -1.
func placesIn(file, live []tree.Value) []int {
	places, taken := slices.Repeat([]int{-1}, len(live)), map[int]bool{}
	for _, pair := range tree.Align(file, live) {
		if pair.Before >= 0 && pair.After >= 0 {
			places[pair.After], taken[pair.Before] = pair.Before, true
		}
	}
	for i, item := range live { // The file may have them in another order.
		if places[i] >= 0 {
			continue
		}
		if place := max(slices.Index(file, item), tree.ByKey(file, item)); place >= 0 && !taken[place] {
			places[i], taken[place] = place, true
		}
	}
	return places
}
