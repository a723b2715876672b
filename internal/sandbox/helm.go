package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const helmVersion = "4.2.0"

// InstallHelm returns the path of Helm: from PATH, else from conda-forge, else built from its module. It is kept beside the other programs.
func InstallHelm(ctx context.Context, progress io.Writer) (string, error) {
	if path, err := exec.LookPath("helm"); err == nil {
		return path, nil
	}
	in, err := newInstaller(ctx, progress)
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(in.cache, "helm-"+helmVersion)
	lock := flock.New(prefix + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("lock %s: %w", prefix, err)
	}
	defer lock.Close()

	path, complete := filepath.Join(prefix, "bin", "helm"), filepath.Join(prefix, ".complete")
	if exists(complete) {
		return path, nil
	}
	var attempts []*exec.Cmd
	for _, tool := range []string{"micromamba", "conda"} {
		if _, err := exec.LookPath(tool); err == nil {
			attempts = append(attempts, exec.CommandContext(ctx, tool, "create", "--yes", "--quiet", "--prefix", prefix,
				"--override-channels", "--channel", "conda-forge", "kubernetes-helm="+helmVersion))
		}
	}
	build := exec.CommandContext(ctx, "go", "install", "helm.sh/helm/v4/cmd/helm@v"+helmVersion)
	build.Env = append(os.Environ(), "GOBIN="+filepath.Dir(path))
	for _, cmd := range append(attempts, build) {
		_ = os.RemoveAll(prefix) // what an interrupted install left
		err = in.run("Installing Helm with "+cmd.Args[0], cmd)
		if err == nil {
			return path, os.WriteFile(complete, nil, 0o600)
		}
		fmt.Fprintf(progress, "%s could not install it: %v\n", cmd.Args[0], err)
	}
	return "", fmt.Errorf("install Helm, or put it on PATH: %w", err)
}
