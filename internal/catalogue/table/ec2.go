package table

import (
	"maps"
	"slices"
	"sync"
)

// EC2Type is what EC2 says of an instance type in every region.
type EC2Type struct {
	Name string
	// CPUs is zero for a type of which only the Network, Hypervisor and BareMetal are known. No region lists such a type.
	CPUs      int64  `json:",omitempty"`
	MemoryMiB int64  `json:",omitempty"`
	Arch      string `json:",omitempty"` // "amd64" or "arm64"
	CPUMaker  string `json:",omitempty"` // "Intel", "AMD" or "AWS"; empty if not known
	// Hypervisor is "nitro" or "xen", and empty for bare metal.
	Hypervisor string `json:",omitempty"`
	BareMetal  bool   `json:",omitempty"`
	Network    Network
	// EBSMbps is the bandwidth to EBS of a type that is optimised for it by default, and zero if that is not known.
	EBSMbps int64 `json:",omitempty"`
	// LocalGB is the size of all its local disks.
	LocalGB   int64 `json:",omitempty"`
	LocalNVMe bool  `json:",omitempty"`
	// GPU and Neuron have a Count of zero if it has none.
	GPU    Device `json:",omitzero"`
	Neuron Device `json:",omitzero"`
}

// Network is a type's network interfaces. The table does not say which types have EFA.
type Network struct {
	// Cards has the most interfaces of each network card, by the card's index.
	Cards            []int64
	DefaultCard      int `json:",omitempty"`
	IPv4PerInterface int64
	// Branches counts the interfaces that pods with security groups can have.
	Branches int64 `json:",omitempty"`
	// Mbps is zero where Karpenter gives no bandwidth label.
	Mbps int64 `json:",omitempty"`
}

// Device is a kind of GPU or accelerator, spelled as EC2 does: "NVIDIA", "A10G".
type Device struct {
	Maker, Name string
	Count       int64
	// MemoryMiB and Cores are of each device, and zero if not known.
	MemoryMiB int64 `json:",omitempty"`
	Cores     int64 `json:",omitempty"`
}

// EC2Listing is a type in a region.
type EC2Listing struct {
	*EC2Type
	Offer
}

var ec2Types = sync.OnceValue(func() map[string]*EC2Type { return read[map[string]*EC2Type]("ec2") })

// EC2 lists a region's types by name, or none if the table lacks the region.
func EC2(region string) (listed []EC2Listing) {
	offers := Offers("ec2", region)
	for _, name := range slices.Sorted(maps.Keys(offers)) {
		listed = append(listed, EC2Listing{EC2TypeNamed(name), *offers[name]})
	}
	return listed
}

// EC2TypeNamed returns a type of any region, or nil.
func EC2TypeNamed(name string) *EC2Type { return ec2Types()[name] }
