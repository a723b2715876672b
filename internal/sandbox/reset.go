package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Mark is a state of a sandbox, for Reset to go back to.
type Mark struct {
	stored map[string][]byte // by etcd's key
	groups []string
}

// Mark waits for what the API server creates by itself, and notes what is there.
func (s *Sandbox) Mark(ctx context.Context) (m Mark, _ error) {
	err := s.await(ctx, "the system's namespaces", func(ctx context.Context) (err error) {
		for _, name := range []string{"default", "kube-system", "kube-public", "kube-node-lease"} {
			_, getErr := s.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
			err = errors.Join(err, getErr)
		}
		return err
	})
	stored, storedErr := s.stored(ctx)
	groups, groupsErr := s.groups(ctx)
	m = Mark{stored: map[string][]byte{}, groups: groups}
	for _, e := range stored {
		m.stored[string(e.Key)] = e.Value
	}
	return m, errors.Join(err, storedErr, groupsErr)
}

// Reset stops the controllers and puts etcd back as it was, which takes much less than a start.
// It writes past the API server, so that no finalizer holds an object.
func (s *Sandbox) Reset(ctx context.Context, to Mark) error {
	if !slices.Contains(s.processes, s.apiServer) {
		return errors.New("the API server has been stopped")
	}
	for _, p := range s.processes[1:] {
		if p != s.apiServer {
			p.Kill()
		}
	}
	s.processes, s.Speed, s.Outage = []*Process{s.processes[0], s.apiServer}, 0, nil
	if err := os.RemoveAll(s.path(seededFile)); err != nil {
		return err
	}
	// A request of a program that was killed may still land, so this goes on until nothing is left to undo.
	return s.await(ctx, "the reset", func(ctx context.Context) error {
		if err := s.undo(ctx, to); err != nil {
			return err
		}
		groups, err := s.groups(ctx)
		if err == nil && !slices.Equal(groups, to.groups) {
			return fmt.Errorf("it still serves %v", groups)
		}
		return err
	})
}

// undo returns nil only if it found nothing to do.
func (s *Sandbox) undo(ctx context.Context, to Mark) error {
	stored, err := s.stored(ctx)
	if err != nil {
		return err
	}
	var errs []error
	left := maps.Clone(to.stored)
	for _, e := range stored {
		was, marked := left[string(e.Key)]
		if !marked {
			errs = append(errs, fmt.Errorf("%s was still there", e.Key), s.etcd(ctx, "deleterange", entry{Key: e.Key}, nil))
		} else if bytes.Equal(was, e.Value) {
			delete(left, string(e.Key))
		}
	}
	for key, value := range left {
		errs = append(errs, fmt.Errorf("%s had changed", key), s.etcd(ctx, "put", entry{Key: []byte(key), Value: value}, nil))
	}
	return errors.Join(errs...)
}

// groups lists the API groups in discovery and then in OpenAPI. Both lag a CRD's deletion.
func (s *Sandbox) groups(ctx context.Context) ([]string, error) {
	var found struct {
		metav1.APIGroupList
		Paths map[string]any
	}
	for _, path := range []string{"/apis", "/openapi/v3"} {
		text, err := s.Client.RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
		if err := errors.Join(err, json.Unmarshal(text, &found)); err != nil {
			return nil, err
		}
	}
	return append(metav1.ExtractGroupVersions(&found.APIGroupList), slices.Sorted(maps.Keys(found.Paths))...), nil
}

type entry struct {
	Key      []byte `json:"key"`
	RangeEnd []byte `json:"range_end,omitempty"`
	Value    []byte `json:"value,omitempty"`
	Limit    int    `json:"limit,omitempty"`
}

// stored reads in pages, since etcd's gateway refuses an answer of over 4 MB.
func (s *Sandbox) stored(ctx context.Context) (all []entry, _ error) {
	for next := []byte("/registry/"); next != nil; {
		var page struct {
			KVs  []entry
			More bool
		}
		if err := s.etcd(ctx, "range", entry{Key: next, RangeEnd: []byte("/registry0"), Limit: 200}, &page); err != nil {
			return nil, err
		}
		all, next = append(all, page.KVs...), nil
		if page.More {
			next = append(slices.Clone(all[len(all)-1].Key), 0)
		}
	}
	// The API server keeps these current itself, and would write them again.
	own := regexp.MustCompile(`^/registry/(leases/kube-system/apiserver|configmaps/kube-system/(extension|kube)-apiserver|` +
		`apiregistration|flowschemas|priority(level|classes/system-)|ranges|servicecidrs|ipaddresses/10.96.0.1$|services/specs/default/kubernetes$)`)
	return slices.DeleteFunc(all, func(e entry) bool { return own.Match(e.Key) }), nil
}

func (s *Sandbox) etcd(ctx context.Context, verb string, e entry, answer any) error {
	body, _ := json.Marshal(e) // Bytes always encode.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.etcdURL+"/v3/kv/"+verb, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s in etcd: %s", verb, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(&answer)
}
