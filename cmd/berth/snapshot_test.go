package main

import (
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/sandbox"
)

func TestASnapshotThatCannotBeTakenWritesNothing(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := sandbox.WriteKubeconfig(kubeconfig, "prod", map[string]*rest.Config{"prod": {Host: gone.URL}}); err != nil {
		t.Fatal(err)
	}
	for context, says := range map[string]string{"": "prod cannot be read: ", "other": "no such context; it has prod"} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), []string{"snapshot", "--kubeconfig", kubeconfig, "--context", context}, nil, &stdout, &stderr)
		if status != exitRefused || stdout.Len() > 0 || !strings.Contains(stderr.String(), says) {
			t.Errorf("%q exits %d, writes %q and says %q", context, status, &stdout, &stderr)
		}
	}
}
