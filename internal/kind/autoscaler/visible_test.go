package autoscaler_test

import (
	"testing"

	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/visible"
)

func TestViewersSeeEverySettingOfAProfile(t *testing.T) {
	for _, key := range autoscaler.Keys {
		if value := key.AKSDefault(); visible.Flag(key.Name, value) != value {
			t.Errorf("--%s=%s is not on the allow-list", key.Name, value)
		}
	}
}
