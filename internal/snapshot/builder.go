package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Builder takes a cluster's objects as they change, and hands out snapshots.
// A snapshot costs only the nodes that changed since the one before.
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

	// All by node name; Pending pods are under "".
	podsOn  map[string]map[*Pod]struct{}
	claimOf map[string]*Claim
	touched map[string]struct{}
}

// NewBuilder returns an empty Builder.
func NewBuilder(cluster string) *Builder {
	b := &Builder{
		last:    &Snapshot{Cluster: cluster},
		podsOn:  map[string]map[*Pod]struct{}{},
		claimOf: map[string]*Claim{},
		touched: map[string]struct{}{},
	}
	b.Nodes = newTable(b, func(before, after *Node) { b.touch(cmp.Or(before, after).Name) })
	b.Claims = newTable(b, b.claimChanged)
	b.Pods = newTable(b, b.podChanged)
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
		b.Controllers[kind] = newTable[Controller](b, nil)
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

func (b *Builder) touch(node string) { b.touched[node] = struct{}{} }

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

func (b *Builder) podChanged(before, after *Pod) {
	if before != nil {
		if delete(b.podsOn[before.Node], before); len(b.podsOn[before.Node]) == 0 {
			delete(b.podsOn, before.Node)
		}
		b.touch(before.Node)
	}
	if after != nil {
		if b.podsOn[after.Node] == nil {
			b.podsOn[after.Node] = map[*Pod]struct{}{}
		}
		b.podsOn[after.Node][after] = struct{}{}
		b.touch(after.Node)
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
	s, changes := *b.last, recount{}
	if _, ok := b.touched[""]; ok {
		changes.count(s.Pending, false, -1)
		s.Pending = b.pods("")
		changes.count(s.Pending, false, 1)
		delete(b.touched, "")
	}
	if len(b.touched) > 0 {
		b.updateNodes(&s, changes)
		b.updateOrphans(&s, changes)
		b.touched = map[string]struct{}{}
	}
	s.tallies = changes.onto(s.tallies)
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

func (b *Builder) updateWorkloads(s *Snapshot) {
	previous, deploymentsChanged := s.controllers, b.Controllers[DeploymentKind].dirty
	s.controllers = map[string]map[string]*Controller{}
	for kind, table := range b.Controllers {
		if s.controllers[kind] = previous[kind]; table.flush() {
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

func (b *Builder) updateNodes(s *Snapshot, changes recount) {
	s.Total = s.Total.clone()
	totals := make(map[string]Totals, len(s.totals))
	for pool, t := range s.totals {
		totals[pool] = t.clone()
	}
	count := func(node *Node, sign int) {
		t, ok := totals[node.Pool]
		if !ok {
			t = t.clone()
		}
		t.count(node, sign)
		s.Total.count(node, sign)
		changes.count(node.Pods, node.Spot(), sign)
		if totals[node.Pool] = t; t.Nodes == 0 {
			delete(totals, node.Pool)
		}
	}

	// Most changes are to a node's pods, and leave the order as it is.
	nodes, reorder := slices.Clone(s.Nodes), false
	for name := range b.touched {
		i, known := slices.BinarySearchFunc(s.Nodes, name, func(n *Node, name string) int { return cmp.Compare(n.Name, name) })
		node := b.machine(name)
		if reorder = reorder || known != (node != nil); node != nil {
			count(node, 1)
		}
		if known {
			count(nodes[i], -1)
			nodes[i] = node
		} else {
			nodes = append(nodes, node)
		}
	}
	if nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return n == nil }); reorder {
		sortedBy(nodes, func(n *Node) string { return n.Name })
	}
	s.Nodes, s.totals = nodes, totals
}

func (b *Builder) updateOrphans(s *Snapshot, changes recount) {
	var orphans []*Pod
	for _, pod := range s.Orphans {
		if _, touched := b.touched[pod.Node]; touched {
			changes.count([]*Pod{pod}, false, -1)
		} else {
			orphans = append(orphans, pod)
		}
	}
	for name := range b.touched {
		if s.Node(name) == nil {
			pods := b.pods(name)
			changes.count(pods, false, 1)
			orphans = append(orphans, pods...)
		}
	}
	slices.SortStableFunc(orphans, func(a, b *Pod) int { return cmp.Compare(a.Node, b.Node) })
	s.Orphans = orphans
}

// machine joins a node with its claim and pods. It is nil if there is no such machine.
func (b *Builder) machine(name string) *Node {
	var node Node
	claim := b.claimOf[name]
	switch registered := b.Nodes.items[name]; {
	case registered != nil:
		node = *registered
	case claim != nil && claim.Launched && !claim.Deleting:
		node = *claim.placeholder()
	default:
		return nil
	}
	if claim != nil {
		node.Claim, node.Pool = claim, claim.Labels[karpv1.NodePoolLabelKey]
		node.Deleting = node.Deleting || claim.Deleting
	} else if node.Pool != "" && node.HasTaint(karpv1.UnregisteredTaintKey) {
		return nil // The claim's placeholder stands for it until the claim learns its name.
	}
	node.house(b.pods(name))
	return &node
}

func (b *Builder) pods(node string) []*Pod {
	return slices.SortedFunc(maps.Keys(b.podsOn[node]), func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
