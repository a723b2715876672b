package lists_test

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/lists"
)

func TestResultsKeepTheOrderAndLeaveTheInputAlone(t *testing.T) {
	items := []int{3, 2, 3, 4}
	even := func(n int) bool { return n%2 == 0 }
	for name, c := range map[string]struct{ got, want any }{
		"Map":               {lists.Map(items, strconv.Itoa), []string{"3", "2", "3", "4"}},
		"Map of nothing":    {lists.Map(nil, strconv.Itoa), []string{}},
		"Filter":            {lists.Filter(items, even), []int{2, 4}},
		"Filter to nothing": {lists.Filter(items[:1], even), []int(nil)},
		"Find":              {lists.Find(items, even), 2},
		"Find in vain":      {lists.Find(items[:1], even), 0},
		"Distinct":          {lists.Distinct(items), []int{3, 2, 4}},
		"the input":         {items, []int{3, 2, 3, 4}},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
