package plan

import (
	"sigs.k8s.io/yaml"

	"github.com/berth-dev/berth/internal/document/tree"
)

// Format is a way to write a change for another tool.
type Format string

// The formats.
const (
	FullManifest   Format = "manifest"
	KustomizePatch Format = "kustomize"
	HelmValues     Format = "helm"
	AzureCLI       Format = "az"
	Terraform      Format = "terraform"
)

// Formats lists them.
var Formats = []Format{FullManifest, KustomizePatch, HelmValues, AzureCLI, Terraform}

// Export is the change to one object, in one format.
type Export struct {
	Object string `json:"object"`
	Format Format `json:"format"`
	// Text is empty for a reader who may not see all that is in it.
	Text      string `json:"text"`
	Sensitive bool   `json:"sensitive,omitempty"`
}

// NewExport marks the export if viewers do not get it.
func NewExport(ref ObjectRef, format Format, text string) Export {
	export := Export{Object: ref.String(), Format: format, Text: text}
	export.Sensitive = export.sensitive()
	return export
}

// parse is for the formats that are YAML.
func (e Export) parse() (tree.Value, error) {
	text, err := yaml.YAMLToJSON([]byte(e.Text))
	if err != nil {
		return tree.Absent, err
	}
	return tree.Parse(text)
}

// Exporter is a Kind whose objects are also kept in other forms than manifests.
type Exporter interface {
	// Export returns nothing for an object that is not the kind's.
	Export(ref ObjectRef, before, after tree.Value) []Export
}
