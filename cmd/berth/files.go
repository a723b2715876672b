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
	"github.com/berth-dev/berth/internal/planner/manifest"
)

var extensions = []string{"yaml", "yml", "json"}

// filesFlag adds a flag that names files, and returns what reads them.
func filesFlag(cmd *cobra.Command, name, shorthand, usage string) func() (manifest.Bundle, error) {
	paths := cmd.Flags().StringArrayP(name, shorthand, nil, usage)
	must(cmd.MarkFlagFilename(name, extensions...))
	return func() (bundle manifest.Bundle, err error) {
		files := walk{&bundle, map[string]bool{}}
		for _, path := range *paths {
			if path == "-" {
				err = addInput(&bundle, "standard input", cmd.InOrStdin())
			} else {
				err = files.add(path)
			}
			if err != nil {
				return bundle, err
			}
		}
		return bundle, nil
	}
}

// walk reads files, each once however many ways lead to it.
type walk struct {
	*manifest.Bundle
	seen map[string]bool
}

// add takes a file whatever its name. Of a folder it takes what its kustomization lists, or else all the YAML and JSON that is not hidden.
func (w walk) add(path string) error {
	real, _ := filepath.EvalSymlinks(path) // A pipe has no real path, and opening a missing file says so.
	real = cmp.Or(real, path)
	if w.seen[real] {
		return nil
	}
	w.seen[real] = true
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return addFile(w.Bundle, path)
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

func addFile(bundle *manifest.Bundle, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return addInput(bundle, path, file)
}

func addInput(bundle *manifest.Bundle, name string, input io.Reader) error {
	content, err := io.ReadAll(io.LimitReader(input, document.MaxBytes+1))
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	return bundle.Add(name, content, kind.All)
}
