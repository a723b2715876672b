package sandbox

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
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

// instanceType and offering are the kwok provider's file format.
type instanceType struct {
	Name             string              `json:"name"`
	Architecture     string              `json:"architecture"`
	OperatingSystems []string            `json:"operatingSystems"`
	Resources        corev1.ResourceList `json:"resources"`
	Offerings        []offering          `json:"offerings"`
}

type offering struct {
	Price        float64
	Requirements []corev1.NodeSelectorRequirement
}

// writeCatalogue replaces the provider's test names with ones that read like a cloud's.
func (s *Sandbox) writeCatalogue() error {
	var catalogue []instanceType
	for _, f := range families {
		for _, size := range sizes {
			catalogue = append(catalogue, f.instanceType(size.name, size.cpus))
		}
	}
	content, err := json.Marshal(catalogue)
	if err != nil {
		return err
	}
	return s.write(catalogueFile, content)
}

func (f family) instanceType(size string, cpus int64) instanceType {
	it := instanceType{
		Name:             f.name + "." + size,
		Architecture:     f.arch,
		OperatingSystems: []string{"linux"},
		Resources: corev1.ResourceList{
			corev1.ResourceCPU:              *resource.NewQuantity(cpus, resource.DecimalSI),
			corev1.ResourceMemory:           resource.MustParse(fmt.Sprintf("%dGi", cpus*f.gibPerCPU)),
			corev1.ResourceEphemeralStorage: resource.MustParse("50Gi"),
		},
	}
	if f.gpus > 0 {
		it.Resources["nvidia.com/gpu"] = *resource.NewQuantity(f.gpus, resource.DecimalSI)
	}
	price := f.pricePerCPU * float64(cpus)
	for _, zone := range Zones {
		it.Offerings = append(it.Offerings,
			offer(zone, karpv1.CapacityTypeOnDemand, price),
			offer(zone, karpv1.CapacityTypeSpot, price*0.4))
	}
	return it
}

func offer(zone, capacityType string, price float64) offering {
	return offering{Price: price, Requirements: []corev1.NodeSelectorRequirement{
		{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
		{Key: karpv1.CapacityTypeLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{capacityType}},
	}}
}
