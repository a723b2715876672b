package kube

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/berth-dev/berth/internal/snapshot"
)

var (
	errNotServed = errors.New("not served")
	errForbidden = errors.New("forbidden")
)

// feed is an informer for one resource. It differs from a stock one in trimming each object as it
// arrives: a stock informer decodes a whole list first, which for 150,000 pods takes gigabytes.
type feed struct {
	*snapshot.Resource
	source source
	sink   snapshot.Sink
	// seen is the resourceVersion of the latest event.
	seen atomic.Uint64
	// read counts the objects that it has trimmed.
	read atomic.Int64

	// Under Cluster.mu.
	loaded bool
	err    error
}

func (f *feed) trim(object runtime.Object) (*item, error) {
	f.read.Add(1)
	trimmed, err := f.sink.Trim(object)
	if err != nil {
		return nil, err
	}
	return &item{Item: trimmed, version: object.(metav1.Object).GetResourceVersion()}, nil
}

// follow keeps a feed's table current until ctx ends.
func (c *Cluster) follow(ctx context.Context, f *feed) {
	report := func(err error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		f.err, f.loaded = err, f.loaded || err == nil
	}
	trimming := &cache.ListWatch{
		ListWithContextFunc: f.list,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return f.watch(ctx, options, report)
		},
	}
	reflector := cache.NewReflectorWithOptions(trimming, &item{}, store{f, report}, cache.ReflectorOptions{
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 4, Cap: 2 * time.Second},
	})
	for ctx.Err() == nil {
		// While the probe fails it alone keeps trying, so that a credential plugin is not run by every feed.
		err, pause := c.serves(f.APIVersion), time.Second
		if err == nil {
			err = reflector.ListAndWatchWithContext(ctx)
		}
		switch {
		case apierrors.IsForbidden(err):
			err, pause = errForbidden, 10*time.Second
		case apierrors.IsNotFound(err):
			err, pause = errNotServed, 5*time.Second
		}
		// nil means that the watch expired. The table is as good as it was, and is listed again at once.
		if err != nil {
			report(err)
		} else {
			pause = 100 * time.Millisecond
		}
		if errors.Is(err, errNotServed) || errors.Is(err, errForbidden) {
			f.sink.Replace(nil)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// list ignores the reflector's options: with the resourceVersion in those, the server would not page.
func (f *feed) list(ctx context.Context, _ metav1.ListOptions) (_ runtime.Object, err error) {
	all := &metav1.List{}
	all.ResourceVersion, err = f.source.list(ctx, func(object runtime.Object) error {
		trimmed, err := f.trim(object)
		all.Items = append(all.Items, runtime.RawExtension{Object: trimmed})
		return err
	})
	return all, err
}

func (f *feed) watch(ctx context.Context, options metav1.ListOptions, report func(error)) (watch.Interface, error) {
	events, err := f.source.events(ctx, options)
	// A streaming list that fails is followed by a plain one, and one that starts has loaded nothing yet.
	if options.SendInitialEvents == nil {
		report(err)
	}
	if err != nil {
		return nil, err
	}
	return trimEvents(events, f.trim), nil
}

// trimEvents is watch.Filter, but for two things: it can fail, and its goroutine ends when nobody reads.
func trimEvents(from watch.Interface, trim func(runtime.Object) (*item, error)) watch.Interface {
	out := make(chan watch.Event)
	proxy := watch.NewProxyWatcher(out)
	go func() {
		<-proxy.StopChan()
		from.Stop()
	}()
	go func() {
		defer close(out)
		for event := range from.ResultChan() {
			select {
			case out <- trimEvent(event, trim):
			case <-proxy.StopChan():
				return
			}
		}
	}()
	return proxy
}

func trimEvent(event watch.Event, trim func(runtime.Object) (*item, error)) watch.Event {
	var err error
	switch event.Type {
	case watch.Error:
	case watch.Bookmark:
		event.Object, err = bookmark(event.Object)
	default:
		event.Object, err = trim(event.Object)
	}
	if err != nil {
		return watch.Event{Type: watch.Error, Object: &apierrors.NewBadRequest(err.Error()).ErrStatus}
	}
	return event
}
