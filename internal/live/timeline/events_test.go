package timeline

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/history"
)

func TestAnOutsideEditIsPlacedWhenItWasMade(t *testing.T) {
	recorded := time.Date(2027, 1, 14, 12, 0, 1, 0, time.UTC)
	for name, c := range map[string]struct{ edited, want time.Time }{
		"just before":        {recorded.Add(-time.Second), recorded.Add(-time.Second)},
		"at no known time":   {time.Time{}, recorded},
		"by a clock ahead":   {recorded.Add(time.Second), recorded},
		"by an earlier edit": {recorded.Add(-time.Hour), recorded},
	} {
		got := changeEvent(history.Change{EditedAt: c.edited}, history.Target{Status: history.External, Started: recorded}).Time
		if !got.Equal(c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
