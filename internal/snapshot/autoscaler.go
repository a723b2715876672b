package snapshot

import (
	"path"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/tree"
)

// Autoscaler is a Deployment that runs the cluster-autoscaler.
type Autoscaler struct {
	Namespace, Name  string
	Container, Image string
	// Words is the container's command, then its args.
	Words []string
	Body  tree.Value
}

// Key is namespace/name.
func (a *Autoscaler) Key() string { return a.Namespace + "/" + a.Name }

// Autoscaler returns the one with that Key, or nil.
func (s *Snapshot) Autoscaler(key string) *Autoscaler {
	return find(s.Autoscalers, key, (*Autoscaler).Key)
}

// runsAutoscaler goes by the image's name, in any registry, or else by the program's.
func runsAutoscaler(container corev1.Container) bool {
	const program = "cluster-autoscaler"
	image, _, _ := strings.Cut(container.Image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return strings.Contains(name, program) && !strings.HasSuffix(name, "operator") && !strings.HasSuffix(name, "expander") ||
		len(container.Command) > 0 && path.Base(container.Command[0]) == program
}

// TrimAutoscaler gives nil for any other Deployment.
func TrimAutoscaler(deployment *appsv1.Deployment) *Autoscaler {
	i := slices.IndexFunc(deployment.Spec.Template.Spec.Containers, runsAutoscaler)
	if i < 0 {
		return nil
	}
	container := deployment.Spec.Template.Spec.Containers[i]
	deployment.APIVersion, deployment.Kind, deployment.ManagedFields = "apps/v1", DeploymentKind, nil
	return &Autoscaler{
		Namespace: deployment.Namespace, Name: deployment.Name, Container: container.Name, Image: container.Image,
		Words: slices.Concat(container.Command, container.Args), Body: tree.Of(deployment),
	}
}

// DecodeAutoscaler is TrimAutoscaler for an object as the API server sent it.
func DecodeAutoscaler(body tree.Value) *Autoscaler {
	deployment, err := tree.As[appsv1.Deployment](body)
	if err != nil {
		return nil
	}
	return TrimAutoscaler(&deployment)
}

// Managed is a cluster as its cloud has it.
type Managed struct {
	// ID is empty unless the cluster's document names it.
	ID string
	// Body is nil until it has been read; Problem then says why, if that has been tried.
	Body    *tree.Value
	Problem string
}

// The ConfigMaps that the cluster-autoscaler writes and reads.
const (
	StatusConfigMap   = "cluster-autoscaler-status"
	PriorityConfigMap = "cluster-autoscaler-priority-expander"
)

// ConfigMap is one of those.
type ConfigMap struct {
	Annotations, Data map[string]string
}

// TrimConfigMap keeps what Berth needs of one.
func TrimConfigMap(configMap *corev1.ConfigMap) *ConfigMap {
	return &ConfigMap{Annotations: autoscalerAnnotations(configMap.Annotations), Data: configMap.Data}
}

// ConfigMap is nil if there is none.
func (s *Snapshot) ConfigMap(namespace, name string) *ConfigMap {
	return s.configMaps[namespace+"/"+name]
}

// autoscalerAnnotations picks those that the cluster-autoscaler or its providers read. Most objects have none.
func autoscalerAnnotations(all map[string]string) (kept map[string]string) {
	for key, value := range all {
		if strings.HasPrefix(key, "cluster-autoscaler.") || key == "cluster.x-k8s.io/owner-name" {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}

// ControllerKinds are those whose absence keeps the cluster-autoscaler from evicting their pods.
var ControllerKinds = []string{"DaemonSet", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"}

// ResourceOf names one of ControllerKinds as the API does.
func ResourceOf(kind string) string { return strings.ToLower(kind) + "s" }

// Controller is an object of one of ControllerKinds.
type Controller struct {
	// Replicas is -1 for the kinds of which it does not matter.
	Replicas int32
	// Template is the shape of a DaemonSet's pods, with its affinity.
	Template *Shape
}

// controllers shares one value for each count, so that a controller's status changing changes no snapshot.
var controllers sync.Map

// TrimController keeps what Berth needs of one.
func TrimController(object runtime.Object) *Controller {
	replicas := int32(-1)
	switch o := object.(type) {
	case *appsv1.DaemonSet:
		return &Controller{Replicas: replicas, Template: shapeOf(&corev1.Pod{Spec: o.Spec.Template.Spec})}
	case *appsv1.ReplicaSet:
		replicas = ptr.Deref(o.Spec.Replicas, -1)
	case *corev1.ReplicationController:
		replicas = ptr.Deref(o.Spec.Replicas, -1)
	}
	shared, _ := controllers.LoadOrStore(replicas, &Controller{Replicas: replicas})
	return shared.(*Controller)
}

// ControllerOf returns a pod's controller, or nil if it is gone. That is unknown for other kinds, and for those not read.
func (s *Snapshot) ControllerOf(shape *Shape) (_ *Controller, known bool) {
	kind := shape.Controller.Kind
	known = slices.Contains(ControllerKinds, kind) && !slices.Contains(s.Health.Unread, ResourceOf(kind))
	return s.controllers[kind][shape.Namespace+"/"+shape.Controller.Name], known
}

// DaemonSets lists the shapes of the pods that a new node may be given.
func (s *Snapshot) DaemonSets() (templates []*Shape) {
	for _, controller := range s.controllers["DaemonSet"] {
		templates = append(templates, controller.Template)
	}
	return templates
}
