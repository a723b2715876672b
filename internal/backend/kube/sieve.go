package kube

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/lists"
)

// Most of a pod is of no use to a snapshot, and decoding it would be most of the time that loading takes.
// So these fields are cut out of the protobuf before it is decoded. Whoever needs one in a Trim function takes it off this list.
var (
	unusedOfContainer = []string{
		"args", "env", "envFrom", "volumeMounts", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "securityContext",
		"terminationMessagePath", "terminationMessagePolicy", "imagePullPolicy",
	}
	unusedOfPodSpec = slices.Concat(
		under("containers", unusedOfContainer...), under("initContainers", unusedOfContainer...),
		under("volumes.volumeSource", "projected", "configMap", "secret", "downwardAPI"), []string{"securityContext"})
	unusedOfStatus = []string{
		"image", "imageID", "containerID", "volumeMounts", "user", "resources.limits", "lastState.terminated.message", "lastState.terminated.containerID",
	}

	sieves = map[string]sieve{
		"Pod": sieveOf[corev1.Pod](slices.Concat(
			under("spec", unusedOfPodSpec...), under("status.containerStatuses", unusedOfStatus...), under("status.initContainerStatuses", unusedOfStatus...),
			under("spec", "containers.resources.limits", "initContainers.resources.limits"), // In a template, they stand in for requests.
			[]string{"metadata.managedFields", "status.podIPs", "status.hostIPs"})...),
		"Node":       sieveOf[corev1.Node]("metadata.managedFields", "status.images"),
		"ReplicaSet": sieveOf[appsv1.ReplicaSet](append(under("spec.template.spec", unusedOfPodSpec...), "metadata.managedFields.fieldsV1")...),
	}
)

func under(path string, names ...string) []string {
	return lists.Map(names, func(name string) string { return path + "." + name })
}

// sieve has the fields of a message to drop, as nil, and those to look into.
type sieve map[protowire.Number]sieve

// sieveOf takes field numbers from the type's tags. It panics on a path that the type does not have.
func sieveOf[T any](paths ...string) sieve {
	root := sieve{}
	for _, path := range paths {
		at, message, names := root, reflect.TypeFor[T](), strings.Split(path, ".")
		for i, name := range names {
			var number protowire.Number
			number, message = protobufField(message, name)
			if i == len(names)-1 {
				at[number] = nil
			} else if at[number] == nil {
				at[number] = sieve{}
			}
			at = at[number]
		}
	}
	return root
}

func protobufField(message reflect.Type, name string) (protowire.Number, reflect.Type) {
	for field := range message.Fields() {
		if tag := strings.Split(field.Tag.Get("protobuf"), ","); slices.Contains(tag, "name="+name) {
			number, _ := strconv.Atoi(tag[1]) // It is generated.
			of := field.Type
			for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
				of = of.Elem()
			}
			return protowire.Number(number), of
		}
	}
	panic(message.Name() + " has no field " + name)
}

// sift appends what is left of a message. What it cannot read it keeps, for the decoder to complain of.
func (s sieve) sift(out, message []byte) []byte {
	for len(message) > 0 {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return append(out, message...)
		}
		switch inner, listed := s[number]; {
		case !listed || wireType != protowire.BytesType:
			out = append(out, message[:length]...)
		case inner != nil:
			_, _, tagLength := protowire.ConsumeTag(message)
			content, _ := protowire.ConsumeBytes(message[tagLength:])
			out = append(out, message[:tagLength]...)
			start := len(out)
			out = inner.sift(out, content)
			var prefix [10]byte
			out = slices.Insert(out, start, protowire.AppendVarint(prefix[:0], uint64(len(out)-start))...)
		}
		message = message[length:]
	}
	return out
}
