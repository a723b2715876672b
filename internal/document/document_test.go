package document_test

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

const head = "apiVersion: berth/v1\nkind: PoolOverride\nmetadata: {name: a}\n"

func utf16LE(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestParseKeepsScalarsAsTheyAreSpelt(t *testing.T) {
	clean := head + "spec:\n  labels: {version: 1.10, country: no, zip: 01234, day: 2027-01-01}\n  spot: false\n"
	want := tree.Value(`{"labels":{"country":"no","day":"2027-01-01","version":1.10,"zip":"01234"},"spot":false}`)
	for name, input := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16LE(clean),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
	} {
		documents, err := document.Parse([]byte(input))
		if err != nil || len(documents) != 1 || documents[0].Spec != want {
			t.Errorf("%s: got %v, %v", name, documents, err)
		}
	}
}

func TestYAMLReadsBackTheSame(t *testing.T) {
	d := document.New(document.Ref{Kind: "PoolOverride", Name: "a"}, `{"labels":{"a":"1.10","b":"no","c":"true","d":1.10},"n":2}`)
	back, err := document.Parse([]byte(d.YAML()))
	if err != nil || back[0] != d {
		t.Errorf("got %v, %v from\n%s", back, err, d.YAML())
	}
}

func TestParseNamesTheFix(t *testing.T) {
	bomb := head + "spec:\n  a: &a [x, x, x, x, x, x, x, x, x]\n"
	for i, name := range "bcdefghij" {
		previous := "*" + string(rune('a'+i))
		bomb += "  " + string(name) + ": &" + string(name) + " [" + strings.Repeat(previous+", ", 8) + previous + "]\n"
	}
	for input, want := range map[string]string{
		"":                                   "holds no document",
		"a: [":                               "not valid YAML",
		"- a":                                "must be a mapping",
		"apiVersion: v1\nkind: Pod\nx: 1":    "apiVersion: berth/v1",
		head:                                 "has no spec",
		head + "spce: {}":                    "did you mean spec?",
		head + "spec:\n  pool: a\n  pool: b": `line 6: "pool" is given twice`,
		bomb:                                 "repeats too much",
	} {
		_, err := document.Parse([]byte(input))
		if fault.CodeOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", input, err, want)
		}
	}
}

func TestDecodeReportsEveryMistakeWithItsPath(t *testing.T) {
	type spec struct {
		document.Target
		Weight *int32                     `json:"weight"`
		Spot   bool                       `json:"spot"`
		Labels map[string]document.Scalar `json:"labels"`
		Rows   []struct {
			Key string `json:"key"`
		} `json:"rows"`
	}
	_, err := document.Decode[spec](fixture.YAML(`{clusters: one, Weight: 1, weight: 1.5, spot: maybe, labels: {a: null, b: [c]}, rows: [{kye: a}]}`), "spec")
	for _, want := range []string{
		"spec.clusters must be a list", "unknown field spec.Weight; did you mean weight?", "spec.weight must be a whole number",
		"spec.spot must be true or false", "spec.labels.a has no value", "spec.labels.b must be a single value",
		"unknown field spec.rows[0].kye; did you mean key?",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("missing %q in %v", want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(head + "spec: {a: &x [1, 2.50], b: *x}")
	f.Fuzz(func(t *testing.T, input string) {
		if _, err := document.Parse([]byte(input)); fault.CodeOf(err) == fault.Internal {
			t.Errorf("not an error for users: %v", err)
		}
	})
}
