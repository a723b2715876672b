package settings_test

import (
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestADiscountIsAPercentageUnder100(t *testing.T) {
	const field = "onDemandDiscountPercent"
	for value, valid := range map[string]bool{"0": true, "15": true, "12.5": true, "99.9": true, "100": false, "250": false, "-5": false} {
		if _, err := settings.Decode(fixture.YAML(field + ": " + value)); err != nil {
			t.Errorf("%s: %v", value, err)
		}
		findings := settings.Kind{}.Want(fixture.YAML(field+": "+value), nil, fixture.Now).Findings
		want := ""
		if !valid {
			want = value + " is not a discount. Write a percentage from 0 to under 100, such as 15."
		}
		if got := strings.Join(findings.About(field), " "); got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
	if _, err := settings.Decode(fixture.YAML(field + ": 15%")); err == nil || !strings.Contains(err.Error(), field+" must be a number") {
		t.Errorf("15%%: %v", err)
	}
}
