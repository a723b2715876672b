package file

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
)

var errNoKind = errors.New("an object in it has no kind. " + howToTake)

// loader fills a Cluster, one object at a time.
type loader struct {
	*Cluster
	builder *snapshot.Builder
	// counts has the objects that have come of each resource, and listed the resources that had a list of their own.
	counts map[string]int
	listed map[string]bool
	// versions has the API versions of the objects that Berth reads only in another.
	versions      map[*snapshot.Resource]string
	listings      listings
	modified      time.Time
	awaitsTrailer bool
}

func newLoader() *loader {
	return &loader{
		Cluster: &Cluster{workloads: map[string]tree.Value{}, definitions: map[*snapshot.Resource]tree.Value{}},
		builder: snapshot.NewBuilder(""), counts: map[string]int{}, listed: map[string]bool{}, versions: map[*snapshot.Resource]string{},
	}
}

// add takes an object as JSON. The items of a typed list have their kind from it.
func (l *loader) add(text []byte, list envelope) error {
	var object envelope
	if err := json.Unmarshal(text, &object); err != nil {
		return errNoObjects
	}
	if object.Kind == "" && list.APIVersion != "" {
		object.APIVersion, object.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
	}
	name := object.Metadata.Name
	switch {
	case object.Kind == "":
		return errNoKind
	case object.Kind == "Table":
		return errNoObjects
	case object.Items != nil && name == "":
		return l.readJSON(bytes.NewReader(text))
	case object.Kind == definitionKind:
		return l.addDefinition(text)
	case object.Kind == "ConfigMap" && (name == headerName || name == trailerName || name == typesName):
		return l.addRecord(name, text)
	case object.Kind == "ConfigMap":
		l.listed["configmaps"] = true // Berth reads two, which a cluster need not have.
	}
	r := snapshot.ResourceFor(object.Kind, name)
	switch {
	case r == nil:
		return nil
	case object.APIVersion == "" || name == "":
		return fmt.Errorf("a %s in it has no apiVersion or no name, so it may be cut short. %s", r.Kind, howToTake)
	case object.APIVersion != r.APIVersion:
		if group, _, _ := strings.Cut(object.APIVersion, "/"); group == r.GroupVersionKind().Group {
			l.versions[r] = object.APIVersion
		}
		return nil
	}
	if err := l.addObject(r, text); err != nil {
		return fmt.Errorf("the %s %s cannot be read (%w). %s", r.Kind, name, err, howToTake)
	}
	return nil
}

func (l *loader) addObject(r *snapshot.Resource, text []byte) error {
	object, err := r.Decode(text)
	if err != nil {
		return err
	}
	l.counts[r.Plural]++
	if !snapshot.Wanted(object) {
		return nil
	}
	meta := object.(metav1.Object)
	if r.Namespaced {
		meta.SetNamespace(cmp.Or(meta.GetNamespace(), metav1.NamespaceDefault))
	}
	if r.Kind == snapshot.DeploymentKind || r.Kind == snapshot.StatefulSetKind {
		object.GetObjectKind().SetGroupVersionKind(r.GroupVersionKind())
		delete(meta.GetAnnotations(), corev1.LastAppliedConfigAnnotation) // It would double the body.
		l.workloads[r.Kind+"/"+meta.GetNamespace()+"/"+meta.GetName()] = snapshot.BodyOf(object)
	}
	return l.builder.Add(r, object)
}

// noteList tells from an empty PodList that there are no pods.
func (l *loader) noteList(list envelope) {
	if r := snapshot.ResourceFor(strings.TrimSuffix(list.Kind, "List"), ""); r != nil && r.APIVersion == list.APIVersion {
		l.listed[r.Plural] = true
	}
}
