// Command berth is the server, and the command line, which works with a server or without one.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/lists"
)

// The exit statuses.
const (
	exitRefused = 1
	exitUsage   = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := group("berth", "Berth previews changes to a cluster's capacity, applies them, and keeps their history",
		serveCommand(), uiCommand(), planCommand(), whatIfCommand(), savingsCommand(), pendingCommand(), nodesCommand(),
		applyCommand(), revertCommand(), deleteCommand(), historyCommand(),
		clustersCommand(), catchUpCommand(), resumeCommand(),
		steerCommand("pause", "Keep a change's next wave from starting"), steerCommand("cancel", "Cancel a change's remaining waves"),
		steerCommand("approve", "Approve and apply someone else's change"), steerCommand("reject", "Reject a waiting change, or withdraw your own"),
		steerCommand("comment", "Comment on a change"), mendCommand(), importCommand(), exportCommand(),
		tokenCommand(), userCommand(), verifyCommand(), backupCommand(), restoreCommand(), doctorCommand(), snapshotCommand())
	addVersion(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "berth:", printable(err.Error()))
	if _, ok := errors.AsType[failure](err); ok {
		return exitRefused
	}
	fmt.Fprintf(stderr, "Run `%s --help` for usage.\n", cmd.CommandPath())
	return exitUsage
}

// failure is an error from doing the work. Any other comes from reading the command line.
type failure struct{ error }

// misuse is a mistake on the command line that only the work itself can notice.
type misuse struct{ error }

// work adapts a command's body to cobra.
func work(body func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := body(cmd, args)
		if _, misused := errors.AsType[misuse](err); err == nil || misused {
			return err
		}
		return failure{err}
	}
}

// group is a command that only holds others. Left to itself, cobra would exit 0 on an unknown one.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	names := lists.Map(commands, (*cobra.Command).Name)
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("name a command: %s", strings.Join(names, ", "))
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}
