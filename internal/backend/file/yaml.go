package file

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"sigs.k8s.io/yaml"
)

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	itemsKey  = regexp.MustCompile(`^["']?items["']?:\s*(#.*\s*)?$`)
)

// yamlDocument cuts a List into its items, since a YAML parser holds a whole document at many times its size.
// An item starts at a dash that is indented as the first one is: all that belongs to it is indented further.
type yamlDocument struct {
	loader *loader
	// rest is what stands outside the items, and item the one that is being read.
	rest, item  []byte
	first, line int // the lines on which they start
	items       *list
	within      bool
	indent      int // of the dashes; -1 before the first
}

func (l *loader) readYAML(r *bufio.Reader) error {
	d := &yamlDocument{loader: l, first: 1}
	for number := 1; ; number++ {
		line, readErr := r.ReadBytes('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if len(line) > 0 && line[0] != ' ' && separator.Match(line) {
			if err := d.end(); err != nil {
				return err
			}
			d, line = &yamlDocument{loader: l, first: number}, line[len("---"):]
		}
		if err := d.take(line, number); err != nil {
			return err
		}
		if readErr != nil {
			return d.end()
		}
	}
}

func (d *yamlDocument) take(line []byte, number int) error {
	text := bytes.TrimSpace(line)
	indent := len(line) - len(bytes.TrimLeft(line, " "))
	dash := bytes.HasPrefix(text, []byte("- ")) || string(text) == "-"
	switch {
	case d.within && dash && (d.indent < 0 || indent == d.indent):
		err := d.endItem()
		d.item, d.line, d.indent = append(d.item, line...), number, indent
		return err
	case d.within && (indent > 0 || len(text) == 0 || text[0] == '#'):
		d.item = append(d.item, line...)
		return nil
	case indent == 0 && itemsKey.Match(line):
		if d.items == nil {
			known, _ := yaml.YAMLToJSON(d.rest) // A mistake in it is reported at the end.
			d.items = d.loader.newList(known)
		}
		d.within, d.indent, d.line = true, -1, number
	default:
		d.within, d.rest = false, append(d.rest, line...)
	}
	return d.endItem()
}

func (d *yamlDocument) endItem() error {
	if len(d.item) == 0 {
		return nil
	}
	text, err := yaml.YAMLToJSON(d.item)
	d.item = d.item[:0]
	switch {
	case err != nil:
		return notYAML(d.line, err)
	case string(text) == "null":
		return nil
	case d.indent < 0: // They are written in brackets.
		return d.items.readJSON(json.NewDecoder(bytes.NewReader(text)))
	default:
		return d.items.add(text[1 : len(text)-1])
	}
}

func (d *yamlDocument) end() error {
	if err := d.endItem(); err != nil {
		return err
	}
	convert := yaml.YAMLToJSON
	if d.items == nil {
		convert = yaml.YAMLToJSONStrict // Of two objects with no --- between them, only the last would count.
	}
	text, err := convert(d.rest)
	switch {
	case err != nil:
		return notYAML(d.first, err)
	case d.items != nil:
		return d.items.end(text)
	case string(text) == "null":
		return nil
	default:
		return d.loader.readJSON(bytes.NewReader(text))
	}
}

func notYAML(line int, err error) error {
	return fmt.Errorf("the part that starts at line %d is cut short, or is not valid YAML (%w). %s", line, err, howToTake)
}
