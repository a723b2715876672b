package memory

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

func (s *server) get(k key) (*object, error) {
	if s.objects[k] == nil {
		return nil, apierrors.NewNotFound(k.kind.resource, k.name)
	}
	return s.objects[k], nil
}

// collection returns a list, or the stream of a watch.
func (s *server) collection(r *http.Request, of key) (any, error) {
	query := r.URL.Query()
	selector, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	selects := func(k key, o *object) bool {
		return o != nil && k.kind == of.kind && (of.namespace == "" || k.namespace == of.namespace) && matches(selector, o)
	}
	if query.Has("watch") {
		since, err := strconv.Atoi(query.Get("resourceVersion"))
		if err != nil {
			return nil, err
		}
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(s.stream(r.Context(), writer, since, selects)) }()
		return reader, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(of.kind.GroupVersion().WithKind(of.kind.Kind + "List"))
	list.SetResourceVersion(strconv.Itoa(len(s.log)))
	for k, o := range s.objects {
		if selects(k, o) {
			list.Items = append(list.Items, *o)
		}
	}
	return list, nil
}

func matches(selector fields.Selector, o *object) bool {
	have := fields.Set{}
	for _, required := range selector.Requirements() {
		path := strings.Split(required.Field, ".")
		if required.Field == "source" { // of an event
			path = append(path, "component")
		}
		have[required.Field], _, _ = unstructured.NestedString(o.Object, path...)
	}
	return selector.Matches(have)
}

func (s *server) stream(ctx context.Context, to io.Writer, since int, selects func(key, *object) bool) error {
	for {
		s.mu.Lock()
		news, written := s.log[since:], s.written
		s.mu.Unlock()
		since += len(news)
		for _, w := range news {
			was, is := selects(w.key, w.before), selects(w.key, w.after) && !w.deleted
			event := map[string]any{"type": watch.Modified, "object": w.after}
			switch {
			case !was && !is:
				continue
			case !was:
				event["type"] = watch.Added
			case !is:
				event["type"] = watch.Deleted
			}
			if err := json.NewEncoder(to).Encode(event); err != nil {
				return err
			}
		}
		select {
		case <-written:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
