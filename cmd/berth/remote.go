package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/runtimeclass"
)

func serverURL() string {
	url := cmp.Or(os.Getenv("BERTH_URL"), "127.0.0.1:8080")
	if !strings.Contains(url, "://") {
		return "http://" + url
	}
	return url
}

// onServer completes a command that talks to $BERTH_URL with $BERTH_TOKEN.
func onServer(cmd *cobra.Command, body func(cmd *cobra.Command, args []string, client api.Client) error) *cobra.Command {
	cmd.Long = cmd.Short + ".\n\nIt talks to the server at $BERTH_URL, with the token in $BERTH_TOKEN."
	cmd.RunE = work(func(cmd *cobra.Command, args []string) error {
		token := strings.TrimSpace(os.Getenv("BERTH_TOKEN"))
		if token == "" {
			return errors.New("BERTH_TOKEN is not set; make a token with `berth token create`")
		}
		return body(cmd, args, api.Client{URL: serverURL(), Token: token, HTTP: &http.Client{Timeout: 5 * time.Minute}})
	})
	return cmd
}

// fileFlags adds -f and --cluster, and returns what reads them.
func fileFlags(cmd *cobra.Command) func() (api.PlanRequest, error) {
	files := cmd.Flags().StringArrayP("file", "f", nil, "a `file` of documents or RuntimeClass manifests, or - for standard input; repeat for more")
	cluster := cmd.Flags().String("cluster", "", "the only cluster to touch, and the one for documents that name none")
	require(cmd, "file")
	return func() (api.PlanRequest, error) {
		request := api.PlanRequest{Cluster: *cluster}
		for _, name := range *files {
			stream, err := readDocuments(name, cmd.InOrStdin())
			if err != nil {
				return request, err
			}
			for _, note := range stream.Notes { // Not on standard output, which may be JSON.
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", oneLine(note))
			}
			request.Documents = append(request.Documents, stream.Documents...)
		}
		return request, nil
	}
}

func readDocuments(name string, input io.Reader) (document.Stream, error) {
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return document.Stream{}, err
		}
		defer file.Close()
		input = file
	}
	content, err := io.ReadAll(io.LimitReader(input, document.MaxBytes+1))
	if err != nil {
		return document.Stream{}, err
	}
	stream, err := document.Read(content, runtimeclass.Manifests)
	if err != nil {
		return document.Stream{}, fmt.Errorf("%s: %w", name, err)
	}
	return stream, nil
}

func planCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "plan -f FILE", Short: "Show what applying documents would do", Args: cobra.NoArgs}
	read, output := fileFlags(cmd), outputFlag(cmd, "json", "markdown")
	return onServer(cmd, func(cmd *cobra.Command, _ []string, client api.Client) error {
		request, err := read()
		if err != nil {
			return err
		}
		p, err := client.Plan(cmd.Context(), request)
		if err != nil {
			return err
		}
		if err := printPlan(cmd.OutOrStdout(), p, output.value); err != nil || !p.Blocked() {
			return err
		}
		return blocked(p, output.value)
	})
}

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "apply -f FILE --reason TEXT", Short: "Apply documents", Args: cobra.NoArgs}
	read := fileFlags(cmd)
	return applying(cmd, func([]string) (api.PlanRequest, error) { return read() })
}

func revertCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revert ID --reason TEXT", Short: "Undo a change, as a new one", Args: cobra.ExactArgs(1)}
	return applying(cmd, func(args []string) (api.PlanRequest, error) {
		id, err := changeNumber(args[0])
		return api.PlanRequest{Revert: id}, err
	})
}

func deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete KIND/NAME --reason TEXT", Short: "Remove a document, and restore what it replaced", Args: cobra.ExactArgs(1),
	}
	return applying(cmd, func(args []string) (api.PlanRequest, error) {
		ref, err := documentRef(args[0])
		return api.PlanRequest{Remove: []document.Ref{ref}}, err
	})
}

func documentRef(arg string) (document.Ref, error) {
	ref, err := document.ParseRef(arg)
	if err != nil {
		return ref, misuse{err}
	}
	for _, kind := range kinds { // As with kubectl, the kind's case does not matter here.
		if strings.EqualFold(kind.Name(), ref.Kind) {
			ref.Kind = kind.Name()
		}
	}
	return ref, nil
}

// applying completes a command that makes a change. It returns once that is written, not rolled out.
func applying(cmd *cobra.Command, propose func(args []string) (api.PlanRequest, error)) *cobra.Command {
	var request api.ApplyRequest
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why; kept in history")
	cmd.Flags().BoolVarP(&request.AcknowledgeWarnings, "yes", "y", false, "acknowledge the plan's warnings")
	cmd.Flags().StringVar(&request.Fingerprint, "fingerprint", "", "apply only the plan that has this fingerprint")
	cmd.Flags().StringSliceVar(&request.Typed, "delete-volumes", nil, "the `name` of a database or StatefulSet whose volumes the change may delete")
	cmd.Flags().StringVar(&request.Ticket, "ticket", "", "the `link` to the change's ticket")
	cmd.Flags().StringVar(&request.BreakGlass, "break-glass", "", "the `reason` to go past an approval or a freeze; it is marked for review")
	waves := cmd.Flags().StringArray("wave", nil, "`clusters`, with commas, to write before the next --wave; the rest go last")
	cmd.Flags().StringVar(&request.Soak, "soak", "1m", "how `long` a wave must stay settled before the next starts")
	skip := cmd.Flags().StringSlice("skip", nil, "a `cluster` to leave out")
	require(cmd, "reason")
	output := outputFlag(cmd, "json")
	return onServer(cmd, func(cmd *cobra.Command, args []string, client api.Client) (err error) {
		if request.PlanRequest, err = propose(args); err != nil {
			return err
		}
		request.Skip = *skip
		for _, wave := range *waves {
			request.Waves = append(request.Waves, strings.Split(wave, ","))
		}
		made, err := client.Apply(cmd.Context(), request)
		if refused, ok := errors.AsType[*api.RefusedError](err); ok && refused.Plan != nil {
			return errors.Join(printPlan(cmd.OutOrStdout(), *refused.Plan, output.value), explainRefusal(refused, output.value))
		} else if err != nil {
			return err
		}
		if err := printChange(cmd.OutOrStdout(), made, client.URL, output.value); err != nil || made.ID == 0 {
			return err
		}
		return unfinished(made)
	})
}

func explainRefusal(refused *api.RefusedError, format string) error {
	switch {
	case refused.Error() == change.ErrUnconfirmed.Error():
		return errors.Join(blocked(*refused.Plan, format), fmt.Errorf("to delete the volumes on purpose, add --delete-volumes %s",
			strings.Join(refused.Plan.Findings().Phrases(), ",")))
	case refused.Plan.Blocked():
		return blocked(*refused.Plan, format)
	case refused.Error() == change.ErrUnacknowledged.Error():
		return errors.New("the plan has warnings, so nothing was applied; read them, and add --yes to go ahead")
	case refused.Error() == change.ErrTicket.Error():
		return fmt.Errorf("%w (--ticket)", refused)
	case refused.Error() == change.ErrFrozen.Error():
		return fmt.Errorf("%w (--break-glass)", refused)
	default:
		return refused
	}
}

// unfinished is nil for a change whose writes so far have all gone well, also if it has waves to come.
func unfinished(c change.Change) error {
	switch {
	case c.Errors() != "":
		return fmt.Errorf("change %d: %s\n%s", c.ID, c.Status, c.Errors())
	case slices.ContainsFunc(c.Targets, func(t change.Target) bool { return t.Status == change.Applying }):
		return fmt.Errorf("change %d got no answer from a cluster; Berth settles it once that is back, so check `berth history`", c.ID)
	default:
		return nil
	}
}

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history", Short: "List the changes, newest first", Args: cobra.NoArgs}
	output, filters := outputFlag(cmd, "json", "csv"), map[string]*string{}
	for _, f := range []struct{ flag, parameter, usage string }{
		{"cluster", "in", "only changes in this cluster"}, {"object", "object", "only changes to this object or document, such as NodePool/default"},
		{"field", "field", "only changes to this field, such as limits.cpu"}, {"person", "person", "only changes that they made or approved"},
		{"outcome", "outcome", "only changes with this status, or broke-glass"}, {"search", "q", "only changes with these words in their reason"},
		{"from", "from", "the first day, in UTC"}, {"to", "to", "the last day, in UTC"},
	} {
		filters[f.parameter] = cmd.Flags().String(f.flag, "", f.usage)
	}
	return onServer(cmd, func(cmd *cobra.Command, _ []string, client api.Client) error {
		query := url.Values{}
		for parameter, value := range filters {
			query.Set(parameter, *value)
		}
		changes, err := client.Search(cmd.Context(), query)
		if err != nil {
			return err
		}
		return printHistory(cmd.OutOrStdout(), changes, output.value)
	})
}
