package zone_test

import (
	"fmt"
	"testing"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestHardRulesBoundWhatAZoneFailureLeaves(t *testing.T) {
	for document, want := range map[string][]string{ // without a, which has two nodes, and without b
		"replicas: 3, zoneSpread: Hard":   {"2-2", "2-2"},
		"replicas: 4, zoneSpread: Hard":   {"2-4", "2-4"},
		"replicas: 3, antiAffinity: Hard": {"1-2", "2-3"},
		"replicas: 4, antiAffinity: Hard": {"2-2", "3-3"},
		"replicas: 3, antiAffinity: Soft": {"0-3", "0-3"},
	} {
		c := threeZones(fixture.Component("replicas: 0"))
		c.Host("a2", "a")
		var got []string
		for _, zone := range []string{"a", "b"} {
			left := mysql(t, c, document).Layouts[0].Without(zone, plan.Replica.After)
			got = append(got, fmt.Sprintf("%d-%d", left.Least, left.Most))
		}
		same(t, got, want)
	}
}
