package oracle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/aws/karpenter-provider-aws/pkg/fake"
	"github.com/aws/karpenter-provider-aws/pkg/operator/options"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instancetype"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instancetype/compatibility"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/catalogue/table"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

var classes = map[string]string{
	"defaults": `amiSelectorTerms: [{alias: al2023@latest}]`,
	"a disk and reserves": `amiFamily: AL2,
		blockDeviceMappings: [{deviceName: /dev/xvdb, ebs: {volumeSize: 1Ti}}, {deviceName: /dev/xvda, ebs: {volumeSize: 75G}}],
		kubelet: {maxPods: 58, kubeReserved: {cpu: 200m, ephemeral-storage: 3Gi}, systemReserved: {cpu: "0.1", memory: 300Mi, pid: "1000"},
			evictionHard: {memory.available: 5%, nodefs.available: 7.5%}, evictionSoft: {memory.available: 20%}}`,
	"Bottlerocket on local disks": `amiSelectorTerms: [{alias: bottlerocket@latest}], instanceStorePolicy: RAID0, kubelet: {podsPerCore: 2},
		blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 4Gi}}, {deviceName: /dev/xvdb, ebs: {volumeSize: 200Gi}}]`,
	"Bottlerocket with more pods": `amiSelectorTerms: [{alias: bottlerocket@latest}], kubelet: {maxPods: 250, evictionHard: {memory.available: 1Gi}}`,
	"Windows":                     `amiSelectorTerms: [{alias: windows2022@latest}], kubelet: {podsPerCore: 10, evictionHard: {nodefs.available: 100%}}`,
	"a custom image": `amiSelectorTerms: [{id: ami-1}], amiFamily: Custom, kubelet: {podsPerCore: 4, kubeReserved: {memory: 1G}},
		blockDeviceMappings: [{deviceName: /dev/a, ebs: {volumeSize: 30Gi}}, {deviceName: /dev/b, ebs: {volumeSize: 40Gi}}]`,
	"a root volume": `amiFamily: AL2023, connectionTracking: {tcpEstablishedTimeout: 600},
		blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 30Gi}}, {deviceName: /dev/b, rootVolume: true, ebs: {volumeSize: 333Gi}}]`,
	"interfaces": `amiFamily: AL2023, networkInterfaces: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface},
		{networkCardIndex: 0, deviceIndex: 3, interfaceType: interface}]`,
	"EFA": `amiFamily: AL2023, networkInterfaces: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface},
		{networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}, {networkCardIndex: 1, deviceIndex: 0, interfaceType: efa-only}]`,
}

// both returns Berth's catalogue of a class, and the class and options as the provider takes them.
func both(t *testing.T, region, spec string, o options.Options) (*catalogue.Catalogue, *awsv1.EC2NodeClass, context.Context) {
	manifest := fmt.Sprintf(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default}, spec: {%s},
		status: {subnets: [{id: subnet-1, zone: %sa, zoneID: any-az1}]}}`, spec, region)
	var c fixture.Cluster
	c.Add(manifest)
	c.Pool("default", fixture.Class(provider.AWS, "default"))
	cluster := c.Snapshot()
	cluster.Karpenter.KarpenterOptions = snapshot.KarpenterOptions{MemoryOverhead: &o.VMMemoryOverheadPercent, ReservedENIs: int64(o.ReservedENIs)}
	class, err := tree.As[*awsv1.EC2NodeClass](fixture.YAML(manifest))
	if err != nil {
		t.Fatal(err)
	}
	return catalogue.Of(cluster, cluster.Pool("default")), class, options.ToContext(t.Context(), &o)
}

// hold compares one type. Resolve is the provider's own way to NewInstanceType.
func hold(ctx context.Context, t *testing.T, got *catalogue.Type, region string, info ec2types.InstanceTypeInfo, class *awsv1.EC2NodeClass) {
	t.Helper()
	want := instancetype.NewDefaultResolver(region).Resolve(ctx, info, []string{region + "a"}, class)
	facts := table.EC2TypeNamed(got.Name)
	agree(t, got, want, func(key string) bool {
		name := strings.TrimPrefix(key, "karpenter.k8s.aws/instance-")
		return name == "cpu-sustained-clock-speed-mhz" || name == "encryption-in-transit-supported" ||
			name == "gpu-memory" && facts.GPU.MemoryMiB == 0 || name == "ebs-bandwidth" && facts.EBSMbps == 0 || name == "cpu-manufacturer" && facts.CPUMaker == ""
	})
	if slices.ContainsFunc(got.Untold, func(name corev1.ResourceName) bool { return name != awsv1.ResourceEFA }) {
		t.Errorf("%s has %v untold", got.Name, got.Untold)
	}
	launches := compatibility.IsCompatibleWithNodeClass(info, class, nil)
	for _, amount := range want.Allocatable() {
		launches = launches && amount.Sign() >= 0
	}
	if verdict := got.Offerings[0].Availability; launches && verdict == catalogue.Unavailable || !launches && verdict == catalogue.Available {
		t.Errorf("%s has the availability %d, and for the provider it is %t that it suits the class", got.Name, verdict, launches)
	}
}

func TestEveryTypeOfTheTableIsAsTheProviderMakesIt(t *testing.T) {
	settings := []options.Options{{VMMemoryOverheadPercent: 0.075}, {VMMemoryOverheadPercent: 0.031, ReservedENIs: 1}}
	for name, spec := range classes {
		for _, o := range settings {
			t.Run(name, func(t *testing.T) {
				compared := map[string]bool{}
				for _, region := range append([]string{"us-east-1"}, table.Regions("ec2")...) {
					if !slices.ContainsFunc(table.EC2(region), func(l table.EC2Listing) bool { return !compared[l.Name] }) {
						continue
					}
					ours, class, ctx := both(t, region, spec, o)
					for _, got := range ours.Types {
						if !compared[got.Name] {
							hold(ctx, t, got, region, infoOf(table.EC2TypeNamed(got.Name)), class)
						}
						compared[got.Name] = true
					}
				}
				if len(compared) < 880 {
					t.Errorf("only %d types were compared", len(compared))
				}
			})
		}
	}
}

// The provider's fake has EC2's real answers for some types, so this checks the table's data as well.
func TestTheTableAgreesWithWhatEC2Answered(t *testing.T) {
	recorded, err := fake.NewEC2API().DescribeInstanceTypes(t.Context(), &ec2.DescribeInstanceTypesInput{})
	if err != nil || len(recorded.InstanceTypes) < 15 {
		t.Fatal(recorded, err)
	}
	for _, spec := range classes {
		ours, class, ctx := both(t, "us-east-1", spec, options.Options{VMMemoryOverheadPercent: 0.075})
		types := byName(ours)
		for _, info := range recorded.InstanceTypes {
			hold(ctx, t, types[string(info.InstanceType)], "us-east-1", info, class)
		}
	}
}

func infoOf(t *table.EC2Type) ec2types.InstanceTypeInfo {
	n32 := func(n int64) *int32 { return new(int32(n)) }
	arch := map[string]ec2types.ArchitectureType{"amd64": ec2types.ArchitectureTypeX8664, "arm64": ec2types.ArchitectureTypeArm64}[t.Arch]
	info := ec2types.InstanceTypeInfo{
		InstanceType: ec2types.InstanceType(t.Name), Hypervisor: ec2types.InstanceTypeHypervisor(t.Hypervisor),
		SupportedUsageClasses: []ec2types.UsageClassType{ec2types.UsageClassTypeOnDemand, ec2types.UsageClassTypeSpot},
		ProcessorInfo:         &ec2types.ProcessorInfo{SupportedArchitectures: []ec2types.ArchitectureType{arch}, Manufacturer: &t.CPUMaker},
		VCpuInfo:              &ec2types.VCpuInfo{DefaultVCpus: n32(t.CPUs)},
		MemoryInfo:            &ec2types.MemoryInfo{SizeInMiB: &t.MemoryMiB},
		NetworkInfo: &ec2types.NetworkInfo{
			DefaultNetworkCardIndex: n32(int64(t.Network.DefaultCard)), Ipv4AddressesPerInterface: n32(t.Network.IPv4PerInterface),
		},
		EbsInfo: &ec2types.EbsInfo{
			EbsOptimizedSupport: ec2types.EbsOptimizedSupportDefault, EbsOptimizedInfo: &ec2types.EbsOptimizedInfo{MaximumBandwidthInMbps: n32(t.EBSMbps)},
		},
	}
	for i, interfaces := range t.Network.Cards {
		card := ec2types.NetworkCardInfo{NetworkCardIndex: n32(int64(i)), MaximumNetworkInterfaces: n32(interfaces)}
		info.NetworkInfo.NetworkCards = append(info.NetworkInfo.NetworkCards, card)
	}
	if t.LocalGB > 0 {
		info.InstanceStorageInfo = &ec2types.InstanceStorageInfo{TotalSizeInGB: &t.LocalGB, NvmeSupport: ec2types.EphemeralNvmeSupportUnsupported}
		if t.LocalNVMe {
			info.InstanceStorageInfo.NvmeSupport = ec2types.EphemeralNvmeSupportRequired
		}
	}
	if gpu := t.GPU; gpu.Count > 0 {
		info.GpuInfo = &ec2types.GpuInfo{Gpus: []ec2types.GpuDeviceInfo{
			{Name: &gpu.Name, Manufacturer: &gpu.Maker, Count: n32(gpu.Count), MemoryInfo: &ec2types.GpuDeviceMemoryInfo{SizeInMiB: n32(gpu.MemoryMiB)}},
		}}
	}
	if neuron := t.Neuron; neuron.Count > 0 {
		info.NeuronInfo = &ec2types.NeuronInfo{NeuronDevices: []ec2types.NeuronDeviceInfo{
			{Name: &neuron.Name, Count: n32(neuron.Count), CoreInfo: &ec2types.NeuronDeviceCoreInfo{Count: n32(neuron.Cores)}},
		}}
	}
	return info
}
