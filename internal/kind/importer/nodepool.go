package importer

import (
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
)

func (c *conversion) nodePool(manifest tree.Value) error {
	spec, left, err := pool.OverrideOf(manifest)
	if err != nil {
		return err
	}
	name := spec.At("pool").Text()
	c.add(pool.KindName, name, spec)
	c.note("Settings of the pool %s that the manifest leaves out are kept. If the pool does not exist, add `create` to the document.", name)
	c.omit("an override has no such setting", left...)
	return nil
}
