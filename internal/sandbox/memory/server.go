// Package memory is an API server inside the test's process, for tests that are not about the API server.
// Berth reaches it through backend/kube, as it does a real one, but over no socket, so it works under synctest.
//
// Custom resources are defaulted, pruned and validated by Kubernetes' own libraries, and TestContract holds the
// outcome equal to a real server's. Built-in kinds are stored as given, so Berth may not write them.
// It has no RBAC, admission, namespaces or finalizers.
package memory

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// Start returns an empty cluster with Karpenter's CRDs.
func Start(t testing.TB) sandboxtest.Box {
	t.Helper()
	kinds, err := standardKinds()
	sandboxtest.Check(t, err)
	s := &server{kinds: kinds, objects: map[key]*object{}, written: make(chan struct{})}
	box, err := sandbox.Attach(&rest.Config{Host: "http://memory.invalid", Transport: s, QPS: -1})
	sandboxtest.Check(t, err)
	return sandboxtest.Box{Sandbox: box}
}

type server struct {
	mu      sync.Mutex
	kinds   []*kind
	objects map[key]*object // never changed in place
	log     []write         // a resourceVersion is a length of this
	written chan struct{}   // closed and replaced at each write
}

// key names an object, or without a name a collection.
type key struct {
	kind            *kind
	namespace, name string
}

// RoundTrip answers in JSON, whatever was asked for.
func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Request: r}
	answer, err := s.answer(r)
	if err != nil {
		refusal, ok := errors.AsType[*apierrors.StatusError](err)
		if !ok {
			refusal = apierrors.NewBadRequest(err.Error())
		}
		refusal.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		response.StatusCode, answer = int(refusal.ErrStatus.Code), refusal.ErrStatus
	}
	if stream, ok := answer.(io.ReadCloser); ok {
		response.Body = stream
		return response, nil
	}
	text, err := json.Marshal(answer)
	response.Body = io.NopCloser(strings.NewReader(string(text)))
	return response, err
}

func (s *server) answer(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if document := s.describe(r.URL.Path); document != nil {
		return document, nil
	}
	k, subresource := s.route(r.URL.Path)
	query := r.URL.Query()
	switch {
	case k.kind == nil, subresource != "" && (subresource != "status" || !k.kind.hasStatus):
		return nil, apierrors.NewNotFound(schema.GroupResource{}, r.URL.Path)
	case query.Has("labelSelector"), query.Has("sendInitialEvents"), r.Method == http.MethodDelete && k.name == "":
		return nil, apierrors.NewMethodNotSupported(k.kind.resource, r.Method+" "+r.URL.RawQuery)
	case r.Method == http.MethodGet && k.name == "":
		return s.collection(r, k)
	case r.Method == http.MethodGet:
		return s.get(k)
	case r.Method == http.MethodDelete:
		return s.delete(k)
	default:
		return s.put(r, k, subresource)
	}
}

// route reads PREFIX/[namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func (s *server) route(path string) (k key, subresource string) {
	for _, kind := range s.kinds {
		rest, ok := strings.CutPrefix(path, kind.prefix()+"/")
		parts := strings.Split(rest, "/")
		if len(parts) > 2 && parts[0] == "namespaces" {
			k.namespace, parts = parts[1], parts[2:]
		}
		if ok && parts[0] == kind.resource.Resource {
			parts = append(parts, "", "")
			return key{kind, k.namespace, parts[1]}, parts[2]
		}
	}
	return key{}, ""
}
