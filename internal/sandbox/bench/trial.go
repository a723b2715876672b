package main

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/berth-dev/berth/internal/sandbox"
)

// trial measures at one size.
type trial struct {
	*column
	company
	box     *sandbox.Sandbox
	scratch string
	// last is set at the largest size, the only one at which history is filled.
	last bool
}

// prepare leaves a filled cluster running, for the caller to stop.
func (t *trial) prepare(ctx context.Context, programs sandbox.Programs, dir string) (err error) {
	t.box, err = sandbox.Start(ctx, programs, dir)
	if err != nil {
		return err
	}
	err = t.fill(ctx, dir)
	if err == nil {
		// The first that works has waited for the API server's caches.
		err = await(ctx, func() bool { _, err := t.download(ctx); return err == nil })
	}
	if err != nil {
		t.box.Stop()
	}
	return err
}

// measure does all but the starts and kubectl.
func (t *trial) measure(ctx context.Context) error {
	for _, step := range []func(context.Context) error{t.measureRelist, t.measureForecasts, t.measureUse, t.measureHistory} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) measureKubectl(ctx context.Context) error {
	const row = "`kubectl get pods -A`"
	if _, err := exec.LookPath("kubectl"); err != nil || !*kubectl {
		t.note(row, "not measured")
		return nil //nolint:nilerr // The table says so.
	}
	cmd, began := exec.CommandContext(ctx, "kubectl", "--kubeconfig", t.box.Kubeconfig(), "--cache-dir", t.scratch, "get", "pods", "-A"), time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("kubectl: %w", err)
	}
	t.note(row, "%.1f s, %d MB", time.Since(began).Seconds(), sandbox.PeakMemory(cmd.ProcessState)/1e6)
	return nil
}
