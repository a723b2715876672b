package document

import "github.com/berth-dev/berth/internal/document/tree"

// Revision is one version of a document. Its Spec is Absent if it removed the document.
type Revision struct {
	Ref
	Number int
	Change int64
	Spec   tree.Value
}
