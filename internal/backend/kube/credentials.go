package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/berth-dev/berth/internal/visible"
)

const (
	// maxWaiting bounds the requests left behind by a plugin that never returns.
	maxWaiting = 64
	// askPluginEvery keeps a failing plugin from being run twice for every request.
	askPluginEvery = 30 * time.Second
	maxMessage     = 500
)

func httpClient(config *rest.Config) (*http.Client, error) {
	if config.ExecProvider == nil {
		return rest.HTTPClientFor(config)
	}
	config.ExecProvider = config.ExecProvider.DeepCopy()
	config.ExecProvider.StdinUnavailable, config.ExecProvider.StdinUnavailableMessage = true, "Berth is a server"
	client, err := rest.HTTPClientFor(config)
	if err == nil {
		client.Transport = &pluginTransport{next: client.Transport, plugin: config.ExecProvider, waiting: make(chan struct{}, maxWaiting)}
	}
	return client, err
}

// pluginTransport mends two things in how client-go runs a credential plugin: it waits for one
// whatever the request's deadline, and of one that fails it reports only the exit status.
type pluginTransport struct {
	next    http.RoundTripper
	plugin  *clientcmdapi.ExecConfig
	waiting chan struct{}

	mu      sync.Mutex
	message string
	askedAt time.Time
}

func (t *pluginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	type answer struct {
		response *http.Response
		err      error
	}
	ctx, answered := request.Context(), make(chan answer)
	late := func() error {
		return fmt.Errorf("no answer from the cluster, or from its credential plugin %s: %w", t.plugin.Command, ctx.Err())
	}
	select {
	case t.waiting <- struct{}{}:
	case <-ctx.Done():
		return nil, late()
	}
	go func() {
		defer func() { <-t.waiting }()
		response, err := t.next.RoundTrip(request)
		if err != nil && strings.HasPrefix(err.Error(), "getting credentials") {
			err = t.explain(err)
		}
		select {
		case answered <- answer{response, err}:
		case <-ctx.Done():
			if err == nil {
				_ = response.Body.Close() // Nobody is left to read it.
			}
		}
	}()
	select {
	case a := <-answered:
		return a.response, a.err
	case <-ctx.Done():
		return nil, late()
	}
}

// explain runs the plugin once more for what it writes to standard error. Its standard output, where credentials go, is discarded.
func (t *pluginTransport) explain(failure error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.askedAt) > askPluginEvery {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, t.plugin.Command, t.plugin.Args...)
		cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
		cmd.Env = append(os.Environ(),
			fmt.Sprintf(`KUBERNETES_EXEC_INFO={"apiVersion":%q,"kind":"ExecCredential","spec":{"interactive":false}}`, t.plugin.APIVersion))
		for _, variable := range t.plugin.Env {
			cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
		}
		if _, failed := errors.AsType[*exec.ExitError](cmd.Run()); !failed {
			stderr.Reset() // What a plugin says while it succeeds is no explanation, and may be a debug log.
		}
		t.message, t.askedAt = strings.Join(strings.Fields(stderr.String()), " "), time.Now()
	}
	message := fmt.Sprintf("%.*s", maxMessage, cmp.Or(t.message, failure.Error()))
	if t.message == "" && strings.Contains(message, "decoding stdout") { // client-go's error may repeat the output.
		message = "its standard output is not an ExecCredential"
	}
	return problemf("the credential plugin %s failed with %s", t.plugin.Command, visible.Quote(message))
}
