package snapshot

import (
	"cmp"
	"maps"
	"sync"
)

// Builder takes a cluster's objects as they change, and hands out snapshots.
// A snapshot costs only the pods and nodes that changed since the one before.
type Builder struct {
	Nodes          *Table[Node]
	Claims         *Table[Claim]
	Pods           *Table[Pod]
	Pools          *Table[Pool]
	PDBs           *Table[PDB]
	Volumes        *Table[Volume]
	VolumeClaims   *Table[VolumeClaim]
	Events         *Table[Event]
	StorageClasses *Table[StorageClass]
	RuntimeClasses *Table[RuntimeClass]
	Databases      *Table[Database]
	PodScalers     *Table[PodScaler]
	// Statuses and Priorities are the cluster-autoscaler's two ConfigMaps.
	Statuses, Priorities *Table[ConfigMap]
	// Controllers has a table for each of WorkloadKinds.
	Controllers map[string]*Table[Controller]

	mu      sync.Mutex
	classes []*Table[Class]
	last    *Snapshot
	dirty   bool

	claimOf map[string]*Claim // by node name

	// What has changed since the last snapshot.
	touched     map[string]bool // by node name
	pods        journal[Pod]
	controllers journal[Controller]
}

// NewBuilder returns an empty Builder.
func NewBuilder(cluster string) *Builder {
	b := &Builder{
		last:        &Snapshot{Cluster: cluster},
		claimOf:     map[string]*Claim{},
		touched:     map[string]bool{},
		pods:        journal[Pod]{},
		controllers: journal[Controller]{},
	}
	b.Nodes = newTable(b, func(before, after *Node) { b.touch(cmp.Or(before, after).Name) })
	b.Claims = newTable(b, b.claimChanged)
	b.Pods = newTable(b, func(before, after *Pod) { b.pods.note(before, after) })
	b.Pools = newTable[Pool](b, nil)
	b.PDBs = newTable[PDB](b, nil)
	b.Volumes = newTable[Volume](b, nil)
	b.VolumeClaims = newTable[VolumeClaim](b, nil)
	b.Events = newTable[Event](b, nil)
	b.StorageClasses = newTable[StorageClass](b, nil)
	b.RuntimeClasses = newTable[RuntimeClass](b, nil)
	b.Databases = newTable[Database](b, nil)
	b.PodScalers = newTable[PodScaler](b, nil)
	b.Statuses, b.Priorities = newTable[ConfigMap](b, nil), newTable[ConfigMap](b, nil)
	b.Controllers = map[string]*Table[Controller]{}
	for _, kind := range WorkloadKinds {
		b.Controllers[kind] = newTable(b, func(before, after *Controller) { b.controllers.note(before, after) })
	}
	return b
}

// NewClassTable adds a table for one provider's node classes.
func (b *Builder) NewClassTable() *Table[Class] {
	b.mu.Lock()
	defer b.mu.Unlock()
	table := newTable[Class](b, nil)
	b.classes = append(b.classes, table)
	return table
}

func newTable[T any](b *Builder, changed func(before, after *T)) *Table[T] {
	return &Table[T]{mu: &b.mu, items: map[string]*T{}, changed: func(before, after *T) {
		b.dirty = true
		if changed != nil {
			changed(before, after)
		}
	}}
}

func (b *Builder) touch(node string) { b.touched[node] = true }

func (b *Builder) claimChanged(before, after *Claim) {
	if before != nil {
		if b.claimOf[before.nodeName()] == before {
			delete(b.claimOf, before.nodeName())
		}
		b.touch(before.nodeName())
	}
	if after != nil {
		b.claimOf[after.nodeName()] = after
		b.touch(after.nodeName())
	}
}

// Snapshot returns the current state, with what the connection knows of itself.
func (b *Builder) Snapshot(health Health, schema PoolSchema) *Snapshot {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.dirty {
		b.last, b.dirty = b.next(), false
	}
	s := *b.last
	s.Health, s.Schema = health, schema
	return &s
}

func (b *Builder) next() *Snapshot {
	s := *b.last
	b.updatePods(&s)
	if b.Pools.flush() {
		s.Pools = sortedBy(b.Pools.values(), func(p *Pool) string { return p.Name })
	}
	s.Classes = nil
	for _, table := range b.classes {
		s.Classes = sortedBy(append(s.Classes, table.values()...), (*Class).Key)
	}
	if b.PDBs.flush() {
		s.pdbs = b.PDBs.groupBy(func(p *PDB) string { return p.Namespace })
	}
	if b.Events.flush() {
		s.events = b.Events.groupBy(func(e *Event) string { return e.Object })
	}
	if b.Volumes.flush() {
		s.volumes = maps.Clone(b.Volumes.items)
	}
	if b.VolumeClaims.flush() {
		s.claims = maps.Clone(b.VolumeClaims.items)
	}
	if b.RuntimeClasses.flush() {
		s.RuntimeClasses = sortedBy(b.RuntimeClasses.values(), (*RuntimeClass).key)
	}
	if b.Databases.flush() {
		s.Databases = sortedBy(b.Databases.values(), (*Database).Key)
	}
	if b.PodScalers.flush() {
		s.podScalers = b.PodScalers.groupBy(func(p *PodScaler) string { return p.Workload })
	}
	s.storageClasses = maps.Clone(b.StorageClasses.items)
	s.configMaps = maps.Clone(b.Statuses.items)
	maps.Copy(s.configMaps, b.Priorities.items)
	b.updateWorkloads(&s)
	b.updateLaunches(&s)
	return &s
}

func (b *Builder) updatePods(s *Snapshot) {
	edits, changes := sortEdits(b.pods), recount{}
	s.PodIndex = s.PodIndex.edited(edits)
	byNode := edits.byNode()
	changes.move(s.Pending, byNode[""], false, false)
	s.Pending = byNode[""].onto(s.Pending)
	delete(byNode, "")
	b.updateNodes(s, byNode, changes)
	for controller, sign := range b.controllers {
		if controller.Workload != nil {
			changes.declare(controller.Workload, sign)
		}
	}
	s.tallies = changes.onto(s.tallies)
	// New ones, since a map keeps the room that a whole list took.
	b.pods, b.controllers = journal[Pod]{}, journal[Controller]{}
}

func (b *Builder) updateWorkloads(s *Snapshot) {
	previous, deploymentsChanged := s.controllers, b.Controllers[DeploymentKind].dirty
	s.controllers = map[string]map[string]*Controller{}
	for kind, table := range b.Controllers {
		s.controllers[kind] = previous[kind]
		if table.flush() {
			s.controllers[kind] = maps.Clone(table.items)
		}
	}
	if !deploymentsChanged {
		return
	}
	s.Autoscalers = nil
	for _, deployment := range s.controllers[DeploymentKind] {
		if autoscaler := deployment.Workload.Autoscaler; autoscaler != nil {
			s.Autoscalers = upsert(s.Autoscalers, autoscaler, (*Autoscaler).Key)
		}
	}
}
