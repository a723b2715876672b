package table

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestARegionListsItsTypesWithTheirFacts(t *testing.T) {
	listed := EC2("eu-west-1")
	i := slices.IndexFunc(listed, func(l EC2Listing) bool { return l.Name == "g5.12xlarge" })
	if i < 0 {
		t.Fatalf("eu-west-1 has %d types, and no g5.12xlarge", len(listed))
	}
	want := &EC2Type{
		Name: "g5.12xlarge", CPUs: 48, MemoryMiB: 196608, Arch: "amd64", CPUMaker: "AMD", Hypervisor: "nitro", EBSMbps: 16000, LocalGB: 3800, LocalNVMe: true,
		Network: Network{Cards: []int64{15}, IPv4PerInterface: 50, Branches: 107, Mbps: 40000},
		GPU:     Device{Maker: "NVIDIA", Name: "A10G", Count: 4, MemoryMiB: 22888},
	}
	if diff := cmp.Diff(want, listed[i].EC2Type); diff != "" {
		t.Error(diff)
	}
	if offer := listed[i].Offer; offer.Spot <= 0 || offer.Spot >= offer.OnDemand || !slices.Contains(offer.ZoneIDs, "euw1-az1") {
		t.Errorf("it is offered as %+v", offer)
	}
	if EC2("moon-1") != nil || Offers("azure", "../about") != nil {
		t.Error("a region that the table lacks has types")
	}
}

func TestEveryListingIsWhole(t *testing.T) {
	if len(Regions("ec2")) < 25 || len(Regions("azure")) < 40 || len(data) > 2<<20 {
		t.Fatalf("%d and %d regions in %d bytes", len(Regions("ec2")), len(Regions("azure")), len(data))
	}
	for _, region := range Regions("ec2") {
		for _, l := range EC2(region) {
			if l.CPUs == 0 || l.MemoryMiB == 0 || l.Arch == "" || l.OnDemand <= 0 || l.Network.Cards[l.Network.DefaultCard] == 0 {
				t.Errorf("%s has %+v at %+v", region, l.EC2Type, l.Offer)
			}
		}
	}
	for _, region := range Regions("azure") {
		for name, offer := range Offers("azure", region) {
			size := AzureSizeNamed(name)
			if size.CPUs < 2 || size.MemoryGiB == 0 || offer.OnDemand <= 0 || strings.HasPrefix(size.Name, "Standard_N") != (size.GPU.Count > 0) {
				t.Errorf("%s has %+v at %+v", region, size, offer)
			}
		}
	}
	if about := Source(); about.Date.IsZero() || !strings.Contains(Notice, "ec2instances.info") || !strings.Contains(about.Credit, "ec2instances.info") {
		t.Errorf("it is credited as %+v", about)
	}
}
