package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/planner/manifest"
)

var extensions = []string{"yaml", "yml", "json"}

// filesFlag adds a flag that names files, and returns what reads them.
func filesFlag(cmd *cobra.Command, name, shorthand, usage string) func() (manifest.Bundle, error) {
	paths := cmd.Flags().StringArrayP(name, shorthand, nil, usage)
	must(cmd.MarkFlagFilename(name, extensions...))
	return func() (bundle manifest.Bundle, err error) {
		files := walk{&bundle, cmd.InOrStdin(), map[string]bool{}}
		for _, path := range *paths {
			if err := files.add(path); err != nil {
				return bundle, err
			}
		}
		return bundle, nil
	}
}

// walk reads files, each once however many ways lead to it.
type walk struct {
	*manifest.Bundle
	stdin io.Reader
	seen  map[string]bool
}

// add takes a file whatever its name. Of a folder it takes what its kustomization lists, or else all the YAML and JSON that is not hidden.
func (w walk) add(path string) error {
	real, _ := filepath.EvalSymlinks(path) // A pipe has no real path, and opening a missing file says so.
	real = cmp.Or(real, path)
	if w.seen[real] {
		return nil
	}
	w.seen[real] = true
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		input, err := readInput(path, w.stdin)
		if err != nil {
			return err
		}
		return w.Add(input.Name, input.Content, kind.All)
	}
	names, err := contents(path)
	for _, name := range names {
		if err == nil {
			err = w.add(filepath.Join(path, name))
		}
	}
	return err
}

func contents(dir string) (names []string, err error) {
	for _, name := range manifest.KustomizationFiles {
		path := filepath.Join(dir, name)
		if text, err := os.ReadFile(path); err == nil {
			names, err = manifest.Resources(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			for _, resource := range names {
				if _, err := os.Stat(filepath.Join(dir, resource)); err != nil {
					return nil, fmt.Errorf("%s lists %s, which is not there; if it is remote, plan what `kustomize build` prints", path, resource)
				}
			}
			return names, nil
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		info, statErr := os.Stat(filepath.Join(dir, name)) // It follows a link.
		wanted := statErr == nil && info.IsDir() || slices.Contains(extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(name), ".")))
		if wanted && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, err
}

// readInput reads a file, or for - standard input.
func readInput(name string, input io.Reader) (importer.Input, error) {
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return importer.Input{}, err
		}
		defer file.Close()
		input = file
	}
	content, err := io.ReadAll(io.LimitReader(input, document.MaxBytes+1))
	if err != nil {
		return importer.Input{}, fmt.Errorf("read %s: %w", name, err)
	}
	return importer.Input{Name: name, Content: content}, nil
}
