package poolform_test

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/pools/poolform"
)

func TestSuggestOnlyWidens(t *testing.T) {
	got := poolform.Values{
		Spot:         "false",
		Picks:        []poolform.Pick{{Key: "zone", Values: []string{"a"}}, {Key: "arch"}},
		Requirements: []poolform.Requirement{{Key: "tier", Operator: "In", Values: "x"}, {Key: "tier", Operator: "NotIn", Values: "z"}},
	}
	said := got.Suggest(url.Values{
		"limit": {"cpu=8", "pods=9", "nonsense"}, "label": {"disk=nvme"},
		"allow": {"zone=b", "arch=arm64", "tier=y", "karpenter.sh/capacity-type=spot"},
	})
	want := poolform.Values{
		Spot: "true", CPU: "8", Limits: []form.Pair{{Key: "pods", Value: "9"}}, Labels: []form.Pair{{Key: "disk", Value: "nvme"}},
		Picks:        []poolform.Pick{{Key: "zone", Values: []string{"a", "b"}}, {Key: "arch"}},
		Requirements: []poolform.Requirement{{Key: "tier", Operator: "In", Values: "x, y"}, {Key: "tier", Operator: "NotIn", Values: "z"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(said) != 7 || said[0] != "the limit cpu=8" || said[2] != "allowing zone=b" || said[6] != "the label disk=nvme" {
		t.Errorf("it says %q", said)
	}
}
