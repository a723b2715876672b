package kube_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

func TestCredentialPlugins(t *testing.T) {
	t.Parallel()
	box := Bare(t)
	// The plugin does what a file says, and its token has always expired, so that it is asked every time.
	plugin := func(t *testing.T, behaviour string) (*rest.Config, func(string)) {
		script := filepath.Join(t.TempDir(), "plugin")
		behave := func(text string) {
			Check(t, os.WriteFile(script+".next", []byte(text), 0o600))
			Check(t, os.Rename(script+".next", script))
		}
		behave(behaviour)
		config := rest.AnonymousClientConfig(box.Config)
		config.ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{script}, InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		}
		return config, behave
	}
	works := `echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
		"status": {"token": "` + box.Config.BearerToken + `", "expirationTimestamp": "2001-01-01T00:00:00Z"}}'`
	is := func(state snapshot.State) func(*snapshot.Snapshot) bool {
		return func(s *snapshot.Snapshot) bool { return s.Health.State == state }
	}

	t.Run("one that has expired shows its own message, and recovers", func(t *testing.T) {
		t.Parallel()
		config, behave := plugin(t, works)
		c := Connect(t, "eks", config)
		Await(t, c, "live", is(snapshot.Live))
		behave(works + "; echo 'The SSO session has expired. Log in again.' >&2; exit 255")
		problem := Await(t, c, "stale", is(snapshot.Stale)).Health.Problem
		if !strings.Contains(problem, "The SSO session has expired. Log in again.") || strings.Contains(problem, box.Config.BearerToken) {
			t.Error(problem)
		}
		behave(works)
		Await(t, c, "live", is(snapshot.Live))
	})

	t.Run("one that hangs fails its cluster", func(t *testing.T) {
		t.Parallel()
		config, _ := plugin(t, `while [ -e "$0" ]; do sleep 0.2; done`)
		if health := Connect(t, "eks", config).Snapshot().Health; health.State != snapshot.Failed || !strings.Contains(health.Problem, "credential plugin") {
			t.Errorf("got %+v", health)
		}
	})
}
