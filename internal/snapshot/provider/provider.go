// Package provider knows the label keys and node classes of Karpenter's cloud providers.
package provider

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/lists"
)

// Provider describes one cloud provider. One that Berth does not know has only a Group and a Kind.
type Provider struct {
	Name string

	// Of its node class.
	Group, Version, Kind, Resource string
	// HashesEmpties is set if an empty member of a node class, such as `tags: {}`, changes its hash.
	HashesEmpties bool

	// Keys are the labels, beyond Kubernetes' own, that it gives every instance type that has a value for them.
	Keys []string
	// These are among Keys, or empty.
	FamilyKey, SizeKey, CPUKey, GPUMakerKey string
	// So are these. MemoryKey counts MiB.
	CategoryKey, GenerationKey, MemoryKey string
	// Families and Sizes are common values, for where there is no catalogue.
	Families, Sizes []string
}

var (
	awsInstanceKeys = []string{
		"instance-accelerator-count", "instance-accelerator-manufacturer", "instance-accelerator-name",
		"instance-capability-flex", "instance-category", "instance-cpu", "instance-cpu-manufacturer",
		"instance-cpu-sustained-clock-speed-mhz", "instance-ebs-bandwidth", "instance-encryption-in-transit-supported",
		"instance-family", "instance-generation", "instance-gpu-count", "instance-gpu-manufacturer",
		"instance-gpu-memory", "instance-gpu-name", "instance-hypervisor", "instance-local-nvme", "instance-memory",
		"instance-network-bandwidth", "instance-size", "instance-tenancy",
		"capacity-reservation-id", "capacity-reservation-interruptible", "capacity-reservation-type",
		"nitro-sandbox", "placement-group-id", "placement-group-partition",
	}
	awsFamilies = []string{"c6i", "c7i", "c7g", "m6i", "m7i", "m7g", "r6i", "r7i", "r7g", "g5", "g6"}
	awsSizes    = []string{"medium", "large", "xlarge", "2xlarge", "4xlarge", "8xlarge", "12xlarge", "16xlarge"}
)

// The labels and values of zones that are a provider's own.
const (
	AWSZoneID     = "topology.k8s.aws/zone-id"
	AzureDiskZone = "topology.disk.csi.azure.com/zone"
	// AzureRegional is the zone of a node that is in none.
	AzureRegional = "0"
)

// The providers that Berth knows.
var (
	AWS = Provider{
		Name: "AWS", Group: "karpenter.k8s.aws", Version: "v1", Kind: "EC2NodeClass", Resource: "ec2nodeclasses",
		HashesEmpties: true,
		Keys:          append(under("karpenter.k8s.aws", awsInstanceKeys...), AWSZoneID),
		FamilyKey:     "karpenter.k8s.aws/instance-family",
		SizeKey:       "karpenter.k8s.aws/instance-size",
		CPUKey:        "karpenter.k8s.aws/instance-cpu",
		GPUMakerKey:   "karpenter.k8s.aws/instance-gpu-manufacturer",
		CategoryKey:   "karpenter.k8s.aws/instance-category",
		GenerationKey: "karpenter.k8s.aws/instance-generation",
		MemoryKey:     "karpenter.k8s.aws/instance-memory",
		Families:      awsFamilies, Sizes: awsSizes,
	}
	AutoMode = Provider{
		Name: "EKS Auto Mode", Group: "eks.amazonaws.com", Version: "v1", Kind: "NodeClass", Resource: "nodeclasses",
		Keys:          append(under("eks.amazonaws.com", awsInstanceKeys...), AWSZoneID, "eks.amazonaws.com/compute-type"),
		FamilyKey:     "eks.amazonaws.com/instance-family",
		SizeKey:       "eks.amazonaws.com/instance-size",
		CPUKey:        "eks.amazonaws.com/instance-cpu",
		GPUMakerKey:   "eks.amazonaws.com/instance-gpu-manufacturer",
		CategoryKey:   "eks.amazonaws.com/instance-category",
		GenerationKey: "eks.amazonaws.com/instance-generation",
		MemoryKey:     "eks.amazonaws.com/instance-memory",
		Families:      awsFamilies, Sizes: awsSizes,
	}
	Azure = Provider{
		Name: "Azure", Group: "karpenter.azure.com", Version: "v1beta1", Kind: "AKSNodeClass", Resource: "aksnodeclasses",
		HashesEmpties: true,
		Keys: under("karpenter.azure.com",
			"sku-cpu", "sku-family", "sku-gpu-count", "sku-gpu-manufacturer", "sku-gpu-name", "sku-hyperv-generation",
			"sku-memory", "sku-name", "sku-networking-accelerated", "sku-series", "sku-storage-ephemeralos-maxsize",
			"sku-storage-premium-capable", "sku-storage-ultra-ssd", "sku-version", "placement-scope"),
		FamilyKey:     "karpenter.azure.com/sku-family",
		SizeKey:       "karpenter.azure.com/sku-cpu", // Azure names sizes by their vCPUs.
		CPUKey:        "karpenter.azure.com/sku-cpu",
		GPUMakerKey:   "karpenter.azure.com/sku-gpu-manufacturer",
		GenerationKey: "karpenter.azure.com/sku-version",
		MemoryKey:     "karpenter.azure.com/sku-memory",
		Families:      []string{"B", "D", "E", "F", "L", "N"},
		Sizes:         []string{"2", "4", "8", "16", "32", "64"},
	}
	Kwok = Provider{
		Name: "kwok", Group: "karpenter.kwok.sh", Version: "v1alpha1", Kind: "KWOKNodeClass", Resource: "kwoknodeclasses",
		Keys:      under("karpenter.kwok.sh", "instance-cpu", "instance-family", "instance-memory", "instance-size"),
		FamilyKey: "karpenter.kwok.sh/instance-family",
		SizeKey:   "karpenter.kwok.sh/instance-size",
		CPUKey:    "karpenter.kwok.sh/instance-cpu",
	}

	All = []Provider{AWS, AutoMode, Azure, Kwok}
)

// The providers extend this table of Karpenter's in the same way, so that a disk's zone counts as the node's.
func init() {
	for _, key := range []string{
		"topology.ebs.csi.aws.com/zone", "topology.ebs.csi.eks.amazonaws.com/zone", AzureDiskZone,
	} {
		karpv1.NormalizedLabels[key] = corev1.LabelTopologyZone
	}
}

func under(domain string, names ...string) []string {
	return lists.Map(names, func(name string) string { return domain + "/" + name })
}

// Of returns the provider of a node class.
func Of(class karpv1.NodeClassReference) Provider {
	for _, p := range All {
		if p.Group == class.Group {
			return p
		}
	}
	return Provider{Group: class.Group, Kind: class.Kind}
}

// Known reports whether the provider is one of All.
func (p Provider) Known() bool { return p.Name != "" }

// APIVersion is that of the provider's node class.
func (p Provider) APIVersion() string { return p.Group + "/" + p.Version }

// Supplies reports whether the provider may give a node the label without the pool mentioning it.
// Later releases add keys, so anything in its own domain counts.
func (p Provider) Supplies(key string) bool {
	domain := karpv1.GetLabelDomain(key)
	return karpv1.WellKnownLabels.Has(key) || slices.Contains(p.Keys, key) || domain == p.Group ||
		p.Group == Azure.Group && domain == "kubernetes.azure.com"
}

// Normalize returns the label that Karpenter reads a key as.
func Normalize(key string) string {
	if normal, ok := karpv1.NormalizedLabels[key]; ok {
		return normal
	}
	return key
}

// Aliases returns a key, then the others that Karpenter reads as the same label.
func Aliases(key string) []string {
	var others []string
	for alias, normal := range karpv1.NormalizedLabels {
		if normal == key {
			others = append(others, alias)
		}
	}
	slices.Sort(others)
	return append([]string{key}, others...)
}

// MaxCPU is the most vCPUs that an instance of a size has, where the size's name tells.
func MaxCPU(size string) (cpus int64, known bool) {
	switch size {
	case "nano", "micro", "small", "medium", "large":
		return 2, true
	case "xlarge":
		return 4, true
	}
	count, multiple := strings.CutSuffix(size, "xlarge")
	cpus, err := strconv.ParseInt(count, 10, 64)
	if multiple {
		cpus *= 4
	}
	return cpus, err == nil
}
