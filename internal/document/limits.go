package document

import (
	"bytes"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

// Limits on what is read. Together they keep a request under 200 MB.
const (
	MaxBytes = 10 << 20
	// MaxEntries is for the documents of a stream, and the items of its lists.
	MaxEntries = 50_000
	// MaxDocuments is for Berth's own, in one change or import.
	MaxDocuments = 500
	// MaxName is for what messages repeat: a name, or the path of a field.
	MaxName = 1000

	maxDepth = 50
	// maxText is for one scalar. No Kubernetes object is as large.
	maxText = 2 << 20
	// maxRepeated is for all that aliases add, with each value counted as its text and valueCost more.
	maxRepeated = 2 << 20
	valueCost   = 16
	// MaxMistakes is how many of them a refusal lists.
	MaxMistakes = 100
)

// Allowance is how many keys and values one YAML document may have. The parser holds them all at once, at some 200 bytes each.
type Allowance int

// The allowances.
const (
	// InRequest is for a server, whose memory others share.
	InRequest Allowance = 300_000
	// OnCommandLine takes any file of MaxBytes that kubectl or Helm prints.
	OnCommandLine Allowance = 5_000_000
)

// Size is how much there is of some JSON: its length, and its values at every depth.
type Size struct{ Bytes, Values int }

// The most that there may be of one document, of one manifest, and of all that are planned together.
var (
	MaxDocument = Size{Bytes: 256 << 10, Values: 2_000}
	MaxObject   = Size{Bytes: 1536 << 10, Values: 20_000}
	MaxTogether = Size{Bytes: 4 << 20, Values: 50_000}
)

// SizeOf measures a value.
func SizeOf(value tree.Value) Size { return Size{Bytes: len(value), Values: value.Count()} }

// Plus adds another size.
func (s Size) Plus(other Size) Size {
	return Size{Bytes: s.Bytes + other.Bytes, Values: s.Values + other.Values}
}

// Within refuses a size past a limit, with a message that starts with what is measured and ends with the fix.
func (s Size) Within(limit Size, what, fix string) error {
	switch {
	case s.Bytes > limit.Bytes:
		return fault.New(fault.Invalid, "%s is larger than %d KB as JSON; %s", what, limit.Bytes>>10, fix)
	case s.Values > limit.Values:
		return fault.New(fault.Invalid, "%s has more than %d values; %s", what, limit.Values, fix)
	default:
		return nil
	}
}

// CheckCount refuses more of Berth's documents than one change or import may have.
func CheckCount(documents int) error {
	if documents > MaxDocuments {
		return fault.New(fault.Invalid, "there are more than %d documents; send them in several parts", MaxDocuments)
	}
	return nil
}

// CheckLength refuses a name that is too long for messages to repeat.
func CheckLength(what string, names ...string) error {
	for _, name := range names {
		if len(name) > MaxName {
			return fault.New(fault.Invalid, "%s %.40q… is longer than %d characters; shorten it", what, name, MaxName)
		}
	}
	return nil
}

var errEntries = fault.New(fault.Invalid, "the input has more than %d documents or list items; split it, or leave out what Berth does not read", MaxEntries)

// survey refuses a stream that the parser would need too much memory for. It has to come first, because the parser cannot be stopped
// part-way through a document for its size. It counts the punctuation that starts a key or a value, wherever that is, so it errs on the high side.
func survey(input []byte, allowance Allowance) error {
	// The parser keeps comments, and all that has an anchor, until the end of the stream.
	var kept, values, documents int
	var anchored bool
	start, number := 1, 0
	for line := range bytes.Lines(input) {
		number++
		if bytes.HasPrefix(line, []byte("---")) && blankAt(line, 3) {
			if anchored {
				kept += values
			}
			values, anchored, start = 0, false, number
			documents++
		}
		count := countLine(line)
		values += count.values
		kept += count.comments
		anchored = anchored || count.anchor
		if documents > MaxEntries {
			return errEntries
		}
		if kept+values > int(allowance) {
			return fault.New(fault.Invalid,
				"the document at line %d is too large: Berth reads up to about %d keys and values at a time; split it with ---, or leave out what Berth does not read",
				start, allowance)
		}
	}
	return nil
}

type lineCount struct {
	values, comments int
	anchor           bool
}

func countLine(line []byte) (count lineCount) {
	const commentCost = 3
	// opened is set after a bracket or a comma, which has been counted as a key and a value already.
	var opened bool
	for i, c := range line {
		startsWord := blankAt(line, i-1) || bytes.IndexByte([]byte(`,[]{}"':?`), line[i-1]) >= 0
		switch {
		case c == ',' || c == '[' || c == '{' && !bytes.HasPrefix(line[i:], []byte("{}")):
			count.values += 2
			opened = true
		case c == ':' && (startsWord || blankAt(line, i+1)), c == '?' && startsWord:
			count.values += 2
			if opened {
				count.values--
			}
			opened = false
		case c == '-' && blankAt(line, i+1):
			count.values++
		case c == '#' && startsWord && count.comments == 0:
			count.comments = commentCost
		case c == '&' && startsWord && !blankAt(line, i+1) && line[i+1] != '&':
			count.anchor = true
		}
	}
	return count
}

// blankAt takes all that is not ASCII for a blank, since some of YAML's line breaks are not.
func blankAt(line []byte, i int) bool {
	return i < 0 || i >= len(line) || line[i] <= ' ' || line[i] > '~'
}
