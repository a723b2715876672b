package importer_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/importer"
)

func overrides(count int) (text []byte) {
	for i := range count {
		text = fmt.Appendf(text, "---\n{apiVersion: berth/v1, kind: PoolOverride, metadata: {name: o%d}, spec: {pool: default, weight: 1}}\n", i)
	}
	return text
}

func TestAnImportIsLinearUpToItsLimit(t *testing.T) {
	allocations := func(count int) float64 {
		text := overrides(count)
		return testing.AllocsPerRun(1, func() {
			result, err := importer.ConvertUpload(t.Context(), importer.Options{}, text)
			if err != nil || len(result.Documents) != count {
				t.Errorf("%d documents of %d, and %v", len(result.Documents), count, err)
			}
		})
	}
	if few, most := allocations(document.MaxDocuments/10), allocations(document.MaxDocuments); most > 11*few {
		t.Errorf("ten times the documents take %v allocations, from %v", most, few)
	}
	_, err := importer.ConvertUpload(t.Context(), importer.Options{}, overrides(document.MaxDocuments+1))
	if fault.CodeOf(err) != fault.Invalid || !strings.Contains(err.Error(), "more than 500 documents") {
		t.Errorf("got %v", err)
	}
}

func TestOmissionsPastAThousandAreCounted(t *testing.T) {
	text := []byte("p: {scan-interval: 10s}\n")
	for i := range 1200 {
		text = fmt.Appendf(text, "other%d: a\n", i)
	}
	result := convert(t, importer.Options{}, string(text))
	if fields := result.Omitted[0].Fields; len(fields) != 1001 || fields[1000] != "and 200 more" {
		t.Errorf("%d fields, the last %q", len(fields), fields[len(fields)-1])
	}
}

func TestAnImportStopsWhenTheClientGoes(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	if _, err := importer.ConvertUpload(ctx, importer.Options{}, overrides(2)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
