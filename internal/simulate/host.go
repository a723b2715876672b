package simulate

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/snapshot"
)

// host is a node: one of the snapshot's, or one that the simulation has launched.
type host struct {
	node           *snapshot.Node // nil for a launched one
	pool, hostname string
	labels         map[string]string
	taints         []corev1.Taint
	capacity       snapshot.Resources
	free           amounts

	pods     []*snapshot.Pod // that it began with; shared with the snapshot
	arrivals []tenant
	site     *site
	// owed is what DaemonSets that have no pod on it yet will take. It is nil until it is needed.
	owed *amounts

	id           uint
	index        int // in simulation.hosts
	closed, gone bool
	// settling is set while it waits out consolidateAfter.
	settling bool
}

// tenant is a pod to place, and what it asks for.
type tenant struct {
	pod *snapshot.Pod // nil for one that does not exist yet
	*demand
}

func (s *simulation) newHost(name string, labels map[string]string, taints []corev1.Taint) *host {
	s.hostIDs++
	h := &host{id: s.hostIDs, hostname: cmp.Or(labels[corev1.LabelHostname], name), labels: labels, taints: taints}
	h.site = &site{host: h}
	return h
}

func (h *host) zone() string { return h.labels[corev1.LabelTopologyZone] }

func (h *host) domain(key string) (value string, has bool) {
	if key == corev1.LabelHostname {
		return h.hostname, true
	}
	value, has = h.labels[key]
	return value, has
}

// residents yields the shape and the volume claims of each pod on it.
func (h *host) residents() iter.Seq2[*snapshot.Shape, []string] {
	return func(yield func(*snapshot.Shape, []string) bool) {
		for _, pod := range h.pods {
			if !yield(pod.Shape, pod.VolumeClaims) {
				return
			}
		}
		for _, t := range h.arrivals {
			if !yield(t.Shape, t.volumeClaims) {
				return
			}
		}
	}
}

func (h *host) has(match func(*snapshot.Shape) bool) bool {
	for shape := range h.residents() {
		if match(shape) {
			return true
		}
	}
	return false
}

func (h *host) portsFree(d *demand) bool {
	return len(d.HostPorts) == 0 || !h.has(func(other *snapshot.Shape) bool { return portsClash(d.Shape, other) })
}

func portsClash(a, b *snapshot.Shape) bool {
	everywhere := func(p corev1.ContainerPort) bool { return p.HostIP == "" || p.HostIP == "0.0.0.0" || p.HostIP == "::" }
	return slices.ContainsFunc(a.HostPorts, func(p corev1.ContainerPort) bool {
		return slices.ContainsFunc(b.HostPorts, func(q corev1.ContainerPort) bool {
			return p.HostPort == q.HostPort && p.Protocol == q.Protocol && (p.HostIP == q.HostIP || everywhere(p) || everywhere(q))
		})
	})
}

// attaches reports whether a host can attach a pod's volumes beside those that it has. Only a node that exists tells its limits.
func (s *simulation) attaches(h *host, d *demand) bool {
	if h.node == nil {
		return true
	}
	for _, driver := range d.drivers {
		limit, limited := s.cluster.AttachLimit(h.node.Name, driver)
		if !limited {
			continue
		}
		attached := sets.New[string]()
		note := func(shape *snapshot.Shape, claims []string) {
			for _, claim := range claims {
				if volume := s.volume(shape.Namespace, claim); volume != nil && volume.Driver == driver {
					attached.Insert(shape.Namespace + "/" + claim)
				}
			}
		}
		note(d.Shape, d.volumeClaims)
		for shape, claims := range h.residents() {
			note(shape, claims)
		}
		if attached.Len() > limit {
			return false
		}
	}
	return true
}
