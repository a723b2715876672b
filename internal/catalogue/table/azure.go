package table

import "sync"

// AzureSize is a size of virtual machine that Karpenter launches on AKS.
type AzureSize struct {
	Name      string // "Standard_D4s_v5"
	CPUs      int64
	MemoryGiB float64
	Arch      string // "amd64" or "arm64"
	// GPU has a Maker and a Count, or neither.
	GPU Device `json:",omitzero"`
	// Features is nil for the newer sizes, of which the table does not have them.
	Features *AzureFeatures `json:",omitempty"`
}

// AzureFeatures is what a size supports.
type AzureFeatures struct {
	PremiumStorage, AcceleratedNetworking, EncryptionAtHost bool
	// HyperV has "1", "2" or both.
	HyperV []string
}

var azureSizes = sync.OnceValue(func() map[string]*AzureSize { return read[map[string]*AzureSize]("azure") })

// AzureSizeNamed returns a size of any region, or nil.
func AzureSizeNamed(name string) *AzureSize { return azureSizes()[name] }
