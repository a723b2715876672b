package importer

import (
	"cmp"
	"fmt"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

const (
	// maxListed is how many omitted fields are named for one reason. The rest are counted.
	maxListed = 1000
	// maxFlagBytes is for all of an input's flags. The autoscaler has some 150.
	maxFlagBytes = 128 << 10
)

var errFlags = fault.New(fault.Invalid,
	"the input has more than %d KB of flags or plain text; import only the autoscaler's flags, or settings in JSON or YAML", maxFlagBytes>>10)

// take counts a part that is about to be converted. What surrounds such parts is only searched, and may be far larger.
func (c *conversion) take(value tree.Value) error {
	size := document.SizeOf(value)
	c.taken = c.taken.Plus(size)
	return cmp.Or(
		size.Within(document.MaxObject, "the part to import", "shorten it"),
		c.taken.Within(document.MaxTogether, "what there is to import", "import it in several parts"),
		document.CheckCount(len(c.Documents)),
	)
}

// checkDocuments refuses what could not be planned.
func (c *conversion) checkDocuments() error {
	var total document.Size
	for _, d := range c.Documents {
		if err := d.Validate(); err != nil {
			return err
		}
		total = total.Plus(document.SizeOf(d.Spec))
	}
	return cmp.Or(document.CheckCount(len(c.Documents)), total.Within(document.MaxTogether, "the result", "import it in several parts"))
}

func (c *conversion) countUnlisted() {
	for i, omission := range c.Omitted {
		if more := c.unlisted[omission.Reason]; more > 0 {
			c.Omitted[i].Fields = append(omission.Fields, fmt.Sprintf("and %d more", more))
		}
	}
}
