package snapshot

import "github.com/berth-dev/berth/internal/document/tree"

// A database is a KubeBlocks Cluster.
const (
	DatabaseGroup      = "apps.kubeblocks.io"
	DatabaseAPIVersion = DatabaseGroup + "/v1"
	DatabaseKind       = "Cluster"
	DatabaseResource   = "clusters"
)

// DatabaseLists are the lists of a database whose named entries are too large to show whole.
var DatabaseLists = []string{"componentSpecs", "shardings", "instances"}

// Database is held whole: there are few, and Berth edits them.
type Database struct {
	Namespace, Name string
	Body            tree.Value
}

// decodeDatabase reads one.
func decodeDatabase(body tree.Value) *Database {
	meta := body.At("metadata")
	return &Database{Namespace: meta.At("namespace").Text(), Name: meta.At("name").Text(), Body: body}
}

// Key is namespace/name.
func (d *Database) Key() string { return d.Namespace + "/" + d.Name }

func (d *Database) body() tree.Value { return d.Body }

// Database returns the one with that Key, or nil.
func (s *Snapshot) Database(key string) *Database { return find(s.Databases, key, (*Database).Key) }
