package file

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
)

const (
	stdin     = "-"
	howToTake = "Give the output of `berth snapshot`, or of `kubectl get KINDS -A -o yaml` or `-o json`"
	readSize  = 64 << 10
)

var (
	extensions = regexp.MustCompile(`(?i)\.(json|ya?ml)(\.gz)?$|\.gz$`)
	startsJSON = regexp.MustCompile(`^[\s\[]*\{\s*"`)
	gzipMagic  = []byte{0x1f, 0x8b}

	errCutShort = errors.New("it is cut short. Take the snapshot again, and check that the command ends without an error")
)

// expand replaces each folder with the files beneath it that are named as JSON or YAML, hidden ones aside.
func expand(paths []string) (files []string, _ error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == stdin || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
			case err != nil:
				return err
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && !entry.IsDir() && extensions.MatchString(name):
				files = append(files, filepath.Join(path, name))
			}
			return nil
		})
		if err != nil {
			return nil, fault.New(fault.Invalid, "%s: %v", path, err)
		}
	}
	return files, nil
}

func (l *loader) readFile(ctx context.Context, path string) (err error) {
	in := os.Stdin
	if path != stdin {
		in, err = os.Open(path)
		if err != nil {
			return errors.Unwrap(err) // The caller names the file.
		}
		defer in.Close()
	}
	if info, err := in.Stat(); err == nil && info.ModTime().After(l.modified) {
		l.modified = info.ModTime()
	}
	err = l.readStream(document.Interruptible(ctx, in))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || err == nil && l.awaitsTrailer {
		return errCutShort
	}
	return err
}

func (l *loader) readStream(in io.Reader) error {
	r := bufio.NewReaderSize(in, readSize)
	if start, _ := r.Peek(len(gzipMagic)); bytes.Equal(start, gzipMagic) { // An error comes again with the next read.
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		r = bufio.NewReaderSize(unpacked, readSize)
	}
	r = bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), readSize)
	start, err := r.Peek(readSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(bytes.TrimSpace(start)) == 0:
		return fmt.Errorf("it is empty. %s", howToTake)
	case startsJSON.Match(start):
		return l.readJSON(r)
	default:
		return l.readYAML(r)
	}
}
