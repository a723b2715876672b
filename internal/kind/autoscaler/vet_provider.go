package autoscaler

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// providers are those of the official builds.
var providers = strings.Fields(`alicloud aws azure baiducloud bizflycloud brightbox cherryservers civo cloudstack clusterapi digitalocean equinixmetal
	exoscale externalgrpc gce hetzner huaweicloud ionoscloud kamatera kubemark kwok linode magnum oci ovhcloud packet rancher scaleway tencentcloud
	volcengine vultr`)

// vetProvider warns only of a likely slip: any other name may be a vendor's.
func vetProvider(name string, findings *plan.Findings) {
	if meant := words.SlipFor(name, providers); meant != "" {
		findings.Add(plan.Warning, "invalid-value",
			"Berth knows no cloud provider %s, and the autoscaler does not start with an unknown one. Did you mean %s?", shownValue("cloud-provider", name), meant)
	}
}

var groupForm = regexp.MustCompile(`^\+?(\d+):\+?(\d+):.`)

// vetGroup judges a value of --nodes. It is the provider that reads those, and some ignore them.
func (t Target) vetGroup(value string, findings *plan.Findings) {
	if sizes := groupForm.FindStringSubmatch(value); sizes != nil && size(sizes[1]) <= size(sizes[2]) {
		return
	}
	severity, verb := plan.Warning, "may"
	if slices.Contains([]string{"aws", "azure", "gce"}, t.flag("cloud-provider", anyText, "gce")) {
		severity, verb = plan.Error, "does"
	}
	findings.Add(severity, "invalid-value", "The autoscaler %s not start with --nodes=%s. Write MIN:MAX:NAME, with the minimum no more than the maximum.",
		verb, shownValue("nodes", value))
}
