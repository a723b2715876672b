package memory

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/berth-dev/berth/internal/plan"
)

type object = unstructured.Unstructured

// write is an entry of the log. After a deletion, after is the object's last state.
type write struct {
	key
	before, after *object
	deleted       bool
}

func (s *server) commit(w write) {
	w.after.SetResourceVersion(strconv.Itoa(len(s.log) + 1))
	s.log, s.objects[w.key] = append(s.log, w), w.after
	if w.deleted {
		delete(s.objects, w.key)
	}
	close(s.written)
	s.written = make(chan struct{})
}

func (s *server) delete(k key) (*object, error) {
	old, err := s.get(k)
	if err == nil {
		s.commit(write{key: k, before: old, after: old.DeepCopy(), deleted: true})
	}
	return old, err
}

// put creates, replaces, merges or applies.
func (s *server) put(r *http.Request, k key, subresource string) (*object, error) {
	query, old := r.URL.Query(), s.objects[k]
	manager, applies := query.Get("fieldManager"), r.Header.Get("Content-Type") == string(types.ApplyPatchType)
	switch {
	case manager == plan.FieldManager && k.kind.custom == nil:
		return nil, errors.New("only a real API server has the defaults and checks of a built-in kind")
	case old == nil && r.Method != http.MethodPost && (!applies || subresource != ""):
		return s.get(k)
	}
	sent, err := read(r, old)
	if err != nil {
		return nil, err
	}
	k.name = sent.GetName()
	switch version := sent.GetResourceVersion(); {
	case old == nil && s.objects[k] != nil:
		return nil, apierrors.NewAlreadyExists(k.kind.resource, k.name)
	case old != nil && version != "" && version != old.GetResourceVersion():
		return nil, apierrors.NewConflict(k.kind.resource, k.name, errors.New("the object has been modified"))
	}
	next, err := k.kind.merge(old, sent, subresource, cmp.Or(manager, "test"), applies, query.Get("fieldValidation") == metav1.FieldValidationStrict)
	if err != nil {
		return nil, err
	}
	next = k.kind.prepare(old, next, subresource)
	if err := k.kind.validate(r.Context(), old, next); err != nil {
		return nil, err
	}
	if query.Has("dryRun") || reflect.DeepEqual(old, next) {
		return next, nil
	}
	if k.kind.Kind == "CustomResourceDefinition" {
		defined, err := customKind(next.MarshalJSON())
		if err != nil {
			return nil, err
		}
		s.kinds = append(slices.Clone(s.kinds), defined)
	}
	s.commit(write{key: k, before: old, after: next})
	return next, nil
}

// read returns the object in a request, or what its merge patch makes of old.
func read(r *http.Request, old *object) (*object, error) {
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	if err == nil && r.Header.Get("Content-Type") == string(types.MergePatchType) {
		text, _ := old.MarshalJSON() // It came from JSON.
		body, err = jsonpatch.MergePatch(text, body)
	}
	sent := &object{}
	return sent, cmp.Or(err, sent.UnmarshalJSON(body))
}

// prepare sets what is the server's to set, and keeps the status apart from the rest.
func (k *kind) prepare(old, next *object, subresource string) *object {
	if old == nil {
		old = &object{}
		old.SetUID(uuid.NewUUID())
		old.SetCreationTimestamp(metav1.Now())
	}
	status := old.Object["status"]
	if subresource != "" {
		managers := next.GetManagedFields()
		status, next = next.Object["status"], old.DeepCopy()
		next.SetManagedFields(managers)
	}
	if k.hasStatus {
		next.Object["status"] = status
		maps.DeleteFunc(next.Object, func(_ string, value any) bool { return value == nil })
	}
	next.SetUID(old.GetUID())
	next.SetCreationTimestamp(old.GetCreationTimestamp())
	next.SetResourceVersion(old.GetResourceVersion())
	next.SetGeneration(old.GetGeneration())
	if subresource == "" && !reflect.DeepEqual(content(old), content(next)) {
		next.SetGeneration(old.GetGeneration() + 1)
	}
	return next
}

func content(o *object) map[string]any {
	members := maps.Clone(o.Object)
	delete(members, "metadata")
	return members
}
