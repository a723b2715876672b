package pools

import (
	"cmp"

	"github.com/labstack/echo/v4"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) newPool(c echo.Context, cluster *snapshot.Snapshot) error {
	// Each control is named for its setting, which is how errors find it.
	var (
		name   = &views.Control{Name: "pool", Label: "Name", Help: "Lower-case letters, digits and dashes."}
		preset = &views.Control{Name: "create.preset", Label: "Preset", Type: "radio"}
		class  = &views.Control{
			Name: "create.nodeClass", Label: "Node class", Options: []views.Option{},
			Help: "Where the pool's nodes get their image, disks and network from.",
		}
		cpu    = &views.Control{Name: "limits.cpu", Label: "CPU limit", Unit: "vCPU", Help: "Such as 64. Empty means no limit."}
		memory = &views.Control{Name: "limits.memory", Label: "Memory limit", Unit: "with its unit", Help: "Such as 256Gi."}
	)
	form := views.SimpleForm{
		Title:    "New pool in " + cluster.Cluster,
		Intro:    "It starts with on-demand amd64 nodes and a 10% budget. Edit it afterwards like any other pool.",
		Submit:   "Review the new pool",
		Controls: []*views.Control{name, preset, class, cpu, memory},
	}
	for _, control := range form.Controls {
		control.Value = site.Posted(c, control.Name)
	}
	for _, p := range pool.Presets {
		preset.Options = append(preset.Options, views.Option{Value: p.Name, Help: p.Purpose})
	}
	preset.Checked = []string{cmp.Or(preset.Value, pool.Presets[0].Name)}
	for _, nodeClass := range cluster.Classes {
		class.Options, class.Value = append(class.Options, views.Option{Value: nodeClass.Key()}), cmp.Or(class.Value, nodeClass.Key())
	}
	spec := pool.Spec{
		Target: editor.TargetOf(cluster.Cluster),
		Pool:   name.Value,
		Create: &pool.Create{Preset: preset.Value, NodeClass: class.Value},
		Limits: map[corev1.ResourceName]document.Scalar{},
	}
	for resource, control := range map[corev1.ResourceName]*views.Control{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory} {
		if control.Value != "" {
			spec.Limits[resource] = document.Scalar(control.Value)
		}
	}
	return s.serveNewOverride(c, "Review the new pool "+name.Value, form, name.Value, spec)
}
