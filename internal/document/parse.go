package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/tree"
)

// Limits on what Parse reads.
const (
	MaxBytes = 10 << 20
	maxDepth = 50
	maxNodes = 200_000 // after aliases are expanded
)

// Importer makes documents of the manifests of one API group.
type Importer struct {
	Group string
	// Import also says what the person should know of the conversion.
	Import func(manifest tree.Value) (_ Document, notes []string, _ error)
}

// Stream is what an input holds.
type Stream struct {
	Documents []Document
	// Notes are on the manifests that were converted.
	Notes []string
}

// Parse reads a stream of YAML or JSON documents. Empty ones are skipped.
func Parse(input []byte) ([]Document, error) {
	stream, err := Read(input)
	return stream.Documents, err
}

// Read is Parse for an input that may also hold manifests, alone or in a List as kubectl prints them.
func Read(input []byte, importers ...Importer) (Stream, error) {
	if len(input) > MaxBytes {
		return Stream{}, fault.New(fault.Invalid, "the input is larger than %d MB; split it", MaxBytes>>20)
	}
	var (
		stream  Stream
		decoder = yaml.NewDecoder(bytes.NewReader(input))
		convert converter
	)
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Stream{}, fault.New(fault.Invalid, "not valid YAML: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), syntaxHint(input))
		}
		value, err := convert.value(node.Content[0], 0)
		if err != nil {
			return Stream{}, err
		}
		if value == tree.Absent {
			continue
		}
		if err := stream.add(value, importers); err != nil {
			return Stream{}, fault.New(fault.Invalid, "the document at line %d: %v", node.Content[0].Line, err)
		}
	}
	if len(stream.Documents) == 0 {
		return Stream{}, fault.New(fault.Invalid, "the input holds no document; start one with apiVersion: %s", APIVersion)
	}
	return stream, nil
}

func (s *Stream) add(value tree.Value, importers []Importer) error {
	version := value.At("apiVersion").Text()
	if version == "v1" && value.At("kind").Text() == "List" {
		for _, item := range value.At("items").Items() {
			if err := s.add(item, importers); err != nil {
				return err
			}
		}
		return nil
	}
	for _, importer := range importers {
		if strings.HasPrefix(version, importer.Group+"/") {
			document, notes, err := importer.Import(value)
			s.Documents, s.Notes = append(s.Documents, document), append(s.Notes, notes...)
			return err
		}
	}
	document, err := envelope(value)
	s.Documents = append(s.Documents, document)
	return err
}

func syntaxHint(input []byte) string {
	switch {
	case bytes.Contains(input, []byte("```")):
		return "; remove the ``` lines around it"
	case bytes.Contains(input, []byte("\n\t")):
		return "; indent with spaces, not tabs"
	default:
		return ""
	}
}

func envelope(value tree.Value) (Document, error) {
	if version := value.At("apiVersion").Text(); value.IsObject() && version != APIVersion {
		// Say this first: the unknown fields of another project's manifest are beside the point.
		return Document{}, Document{APIVersion: version}.Validate()
	}
	document, err := Decode[Document](value, "")
	if err != nil {
		return Document{}, err
	}
	return document, document.Validate()
}

// converter turns YAML into JSON and keeps scalars as they are spelt. The usual route through
// Go values would read the label value 1.10 as 1.1, and the country code "no" as false.
type converter struct{ nodes int }

func (c *converter) value(node *yaml.Node, depth int) (tree.Value, error) {
	if c.nodes++; c.nodes > maxNodes || depth > maxDepth {
		return tree.Absent, lineError(node, "the input nests or repeats too much; write it out without aliases")
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return c.mapping(node, depth)
	case yaml.SequenceNode:
		items := make([]tree.Value, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = c.value(child, depth+1); err != nil {
				return tree.Absent, err
			}
		}
		return tree.Of(items), nil
	default:
		return scalar(node), nil
	}
}

func (c *converter) mapping(node *yaml.Node, depth int) (tree.Value, error) {
	members := map[string]tree.Value{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode || key.ShortTag() == "!!merge" {
			return tree.Absent, lineError(key, "a key must be plain text; write the fields out")
		}
		if _, repeated := members[key.Value]; repeated {
			return tree.Absent, lineError(key, fmt.Sprintf("%q is given twice; keep one", key.Value))
		}
		value, err := c.value(node.Content[i+1], depth+1)
		if err != nil {
			return tree.Absent, err
		}
		members[key.Value] = value
	}
	return tree.Of(members), nil
}

func scalar(node *yaml.Node) tree.Value {
	switch node.ShortTag() {
	case "!!null":
		return tree.Absent
	case "!!bool":
		return tree.Of(strings.EqualFold(node.Value, "true"))
	case "!!int", "!!float":
		if number, err := tree.Parse([]byte(node.Value)); err == nil {
			return number
		}
	}
	return tree.Of(node.Value)
}

func lineError(node *yaml.Node, message string) error {
	return fault.New(fault.Invalid, "line %d: %s", node.Line, message)
}
