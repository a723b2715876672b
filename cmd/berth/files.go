package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/manifest"
)

var extensions = []string{"yaml", "yml", "json"}

// filesFlag adds a flag that names files, and returns what reads them.
func filesFlag(cmd *cobra.Command, name, shorthand, usage string) func() (manifest.Bundle, error) {
	paths := cmd.Flags().StringArrayP(name, shorthand, nil, usage)
	must(cmd.MarkFlagFilename(name, extensions...))
	return func() (bundle manifest.Bundle, err error) {
		for _, path := range *paths {
			if path == "-" {
				err = addInput(&bundle, "standard input", cmd.InOrStdin())
			} else {
				err = addPath(&bundle, path)
			}
			if err != nil {
				return bundle, err
			}
		}
		return bundle, nil
	}
}

// addPath takes a file whatever its name, and of a folder all the YAML and JSON that is not hidden.
func addPath(bundle *manifest.Bundle, root string) error {
	if info, err := os.Stat(root); err != nil {
		return err
	} else if !info.IsDir() {
		return addFile(bundle, root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir() || !slices.Contains(extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))):
			return nil
		default:
			return addFile(bundle, filepath.Join(root, path))
		}
	})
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
	return bundle.Add(name, content, kinds)
}
