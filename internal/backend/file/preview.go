package file

import (
	"context"
	"regexp"
	"slices"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/schema"
	"github.com/berth-dev/berth/internal/visible"
)

var (
	generation = tree.Member("metadata", "generation")
	indexes    = regexp.MustCompile(`\[\d+\]`)
)

// Preview stands in for a dry run. A hidden value that equals one of live's comes back as its digest, and any other as it is.
func (c *Cluster) Preview(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error) {
	described, err := c.Schema(ctx, ref)
	if err != nil {
		return tree.Absent, err
	}
	result := desired
	if described != nil {
		result, err = admit(ctx, described, live, desired)
	}
	if err != nil {
		return tree.Absent, fault.New(fault.Invalid, "The API server of %s will refuse %s: %v", c.Name(), ref, err)
	}
	if c.header.Salt != nil {
		result = visible.NewDigester(c.header.Salt).Match(live, result)
	}
	if plan.Content(result) == plan.Content(live) {
		return live, nil
	}
	last, _ := tree.As[int64](generation.Get(live)) // 0 if it has none
	return generation.Set(result, tree.Of(last+1)), nil
}

// admit holds against desired only what it does not hold against live, which the API server has taken:
// that may have digests, and the schema may be another release's.
func admit(ctx context.Context, described *schema.Schema, live, desired tree.Value) (tree.Value, error) {
	mistakes := slices.Concat(described.Unknown(desired), described.Invalid(desired))
	result, err := described.Default(live, desired)
	if len(mistakes) == 0 && err != nil {
		return tree.Absent, err
	}
	mistakes = append(mistakes, described.Broken(ctx, live, result)...)
	if len(mistakes) > 0 && live != tree.Absent {
		excused := slices.Concat(described.Unknown(live), described.Invalid(live), described.Broken(ctx, live, live))
		mistakes = slices.DeleteFunc(mistakes, func(mistake fault.Field) bool {
			return slices.ContainsFunc(excused, func(old fault.Field) bool {
				return indexes.ReplaceAllString(old.Message, "") == indexes.ReplaceAllString(mistake.Message, "")
			})
		})
	}
	if len(mistakes) > 0 {
		return tree.Absent, fault.InFields(mistakes...)
	}
	if defaulted, err := described.Default(live, live); err == nil && live != tree.Absent && plan.Content(defaulted) != plan.Content(live) {
		result, _ = tree.Merge(defaulted, result, live)
	}
	return result, err
}
