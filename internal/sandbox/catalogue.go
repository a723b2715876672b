package sandbox

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

// Zones are where the sandbox can launch nodes.
var Zones = []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"}

const catalogueFile = "instance-types.json"

// CatalogueFile is the path of the instance types that StartControllers gives the kwok provider.
func (s *Sandbox) CatalogueFile() string { return s.path(catalogueFile) }

type family struct {
	name, arch  string
	gibPerCPU   int64
	gpus        int64
	pricePerCPU float64 // made up; only the order matters
}

var families = []family{
	{"c6i", "amd64", 2, 0, 0.045},
	{"m6i", "amd64", 4, 0, 0.050},
	{"r6i", "amd64", 8, 0, 0.065},
	{"c7g", "arm64", 2, 0, 0.038},
	{"m7g", "arm64", 4, 0, 0.043},
	{"g5", "amd64", 4, 1, 0.250},
}

var sizes = []struct {
	name string
	cpus int64
}{{"large", 2}, {"xlarge", 4}, {"2xlarge", 8}, {"4xlarge", 16}}

// writeCatalogue replaces the provider's test names with ones that read like a cloud's.
func (s *Sandbox) writeCatalogue() error {
	var catalogue fixture.Cluster
	for _, f := range families {
		more := map[corev1.ResourceName]string{corev1.ResourceEphemeralStorage: "50Gi"}
		if f.gpus > 0 {
			more["nvidia.com/gpu"] = fmt.Sprint(f.gpus)
		}
		for _, size := range sizes {
			catalogue.Types(fixture.Type{
				Name: f.name + "." + size.name, Arch: f.arch, CPU: size.cpus, Memory: fmt.Sprintf("%dGi", size.cpus*f.gibPerCPU),
				More: more, Zones: Zones, Price: f.pricePerCPU * float64(size.cpus),
			})
		}
	}
	return s.write(catalogueFile, []byte(catalogue.CatalogueFile()))
}
