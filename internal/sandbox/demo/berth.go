package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/sandbox"
)

// berth drives the built binary, with the commands that its users have.
type berth struct {
	binary, dir string
	url         string
	process     *sandbox.Process
}

func (b *berth) start(ctx context.Context, listen, kubeconfig string) error {
	if listener, err := net.Listen("tcp", listen); err == nil {
		_ = listener.Close() // It was only a probe.
	} else if free, err := sandbox.FreeAddresses(1); err == nil {
		listen = free[0]
	}
	b.url = "http://" + listen
	cmd := exec.Command(b.binary, "serve", "--listen", listen, "--data-dir", b.dataDir(),
		"--kubeconfig", kubeconfig, "--context", production, "--context", staging)
	var err error
	b.process, err = sandbox.Spawn(cmd, filepath.Join(b.dir, "berth.log"))
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		response, err := http.Get(b.url + "/readyz")
		if err != nil {
			return false, b.process.Err()
		}
		return response.StatusCode == http.StatusOK, response.Body.Close()
	})
	if err != nil {
		b.process.Stop()
		return fmt.Errorf("wait for Berth: %w", err)
	}
	return nil
}

func (b *berth) welcome(ctx context.Context, kubeconfig string) error {
	var accounts strings.Builder
	for _, role := range []string{"admin", "viewer", "auditor"} {
		password, err := b.once(ctx, role+".password", "user", "create", role, "--role", role)
		if err != nil {
			return err
		}
		fmt.Fprintf(&accounts, "    %-8s %s\n", role, password)
	}
	token, err := b.once(ctx, "token", "token", "create", "demo", "--role", "admin")
	if err != nil {
		return err
	}
	if err := b.label(ctx, token); err != nil {
		return err
	}
	link, err := b.run(ctx, "user", "link", "admin", "--url", b.url)
	if err != nil {
		return err
	}
	fmt.Printf(`
Berth is running. This link signs you in as admin:

    %s

Accounts and their passwords:

%s
For the command line:

    export BERTH_URL=%s BERTH_TOKEN=%s
    export KUBECONFIG=%s

Ctrl-C stops everything.
`, link, &accounts, b.url, token, kubeconfig)
	return nil
}

// label applies the clusters' settings at the first start. Later edits of them are the user's.
func (b *berth) label(ctx context.Context, token string) error {
	done := filepath.Join(b.dataDir(), "demo-labelled")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	cmd := exec.CommandContext(ctx, b.binary, "apply", "-f", "-", "--reason", "Name and label the demo's clusters")
	cmd.Env, cmd.Stdin = []string{"BERTH_URL=" + b.url, "BERTH_TOKEN=" + token}, strings.NewReader(settings)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("label the clusters: %w: %s", err, out)
	}
	return os.WriteFile(done, nil, 0o600)
}

// once runs a command that prints a secret, and keeps the secret for the next start.
func (b *berth) once(ctx context.Context, name string, args ...string) (string, error) {
	path := filepath.Join(b.dataDir(), "demo-"+name)
	if kept, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return string(kept), err
	}
	secret, err := b.run(ctx, args...)
	if err != nil {
		return "", err
	}
	return secret, os.WriteFile(path, []byte(secret), 0o600)
}

func (b *berth) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, b.binary, append(args, "--data-dir", b.dataDir())...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("berth %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}

func (b *berth) dataDir() string { return filepath.Join(b.dir, "berth") }
