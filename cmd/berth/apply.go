package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/manifest"
)

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply -f FILE --reason TEXT", Short: "Apply documents", Args: cobra.NoArgs,
		Example: `  berth apply -f override.yaml --reason "Retire eu-1c" --yes --wait
  berth apply -f profiles/ --reason "Save money" --wave staging --wave prod-eu,prod-us
  berth apply -f override.yaml --reason "Retire eu-1c" -o kustomize > patch.yaml`,
	}
	files := filesFlag(cmd, "file", "f", "a `file` or folder of documents, or - for standard input; repeat for more")
	cluster := clusterFlag(cmd, "the only cluster to touch, and the one for documents that name none")
	require(cmd, "file")
	return applying(cmd, func([]string) (api.PlanRequest, error) {
		bundle, err := files()
		request := api.PlanRequest{Documents: bundle.Documents, Cluster: *cluster}
		if err != nil || len(bundle.Documents)+len(bundle.Manifests) == 0 {
			return request, cmp.Or(err, errNoInput)
		}
		skipped := append(manifest.Names(bundle.Workloads), bundle.Skipped...)
		notes := lists.Map(manifest.Notes(skipped), func(f plan.Finding) string { return "skipped " + strings.Join(f.Details, "; ") })
		for _, m := range bundle.Manifests {
			converter := kind.ConverterOf(m.Object.At("apiVersion").Text())
			if converter == nil {
				request.Manifests = append(request.Manifests, m) // The server says why not.
				continue
			}
			d, conversion, err := converter.Convert(m.Object)
			if err != nil {
				return request, fmt.Errorf("%s%w", m.At(""), err)
			}
			request.Documents = append(request.Documents, d)
			notes = append(append(notes, conversion...), d.Ref().String()+": a document is sparse, so what the class has and the manifest lacks stays.")
		}
		printNotes(cmd, notes)
		return request, nil
	})
}

func revertCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revert ID --reason TEXT", Short: "Undo a change, as a new one", Args: cobra.ExactArgs(1)}
	cmd.Example = `  berth revert 42 --reason "The zone stays after all" --yes`
	return applying(cmd, func(args []string) (api.PlanRequest, error) {
		id, err := changeNumber(args[0])
		return api.PlanRequest{Revert: id}, err
	})
}

func deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete KIND/NAME --reason TEXT", Short: "Remove a document, and restore what it replaced", Args: cobra.ExactArgs(1),
		Example: `  berth delete PoolOverride/stable --reason "Back to the pool's own values" --yes`, ValidArgsFunction: completeDocuments,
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
	for _, k := range kind.All { // As with kubectl, the kind's case does not matter here.
		if strings.EqualFold(k.Name(), ref.Kind) {
			ref.Kind = k.Name()
		}
	}
	return ref, nil
}

// applying completes a command that makes a change. Without --wait it returns once that is written, not rolled out.
func applying(cmd *cobra.Command, propose func(args []string) (api.PlanRequest, error)) *cobra.Command {
	var request api.ApplyRequest
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why; kept in history")
	cmd.Flags().BoolVarP(&request.AcknowledgeWarnings, "yes", "y", false, "acknowledge the plan's warnings")
	cmd.Flags().StringVar(&request.Fingerprint, "fingerprint", "", "apply only the plan that has this fingerprint")
	cmd.Flags().StringSliceVar(&request.Typed, "delete-volumes", nil, "the `name` of a database or StatefulSet whose volumes the change may delete")
	cmd.Flags().StringVar(&request.Ticket, "ticket", "", "the `link` to the change's ticket")
	cmd.Flags().StringVar(&request.BreakGlass, "break-glass", "", "the `reason` to bypass an approval or a freeze; it is marked for review")
	waves := cmd.Flags().StringArray("wave", nil, "`clusters`, with commas, to write before the next --wave; the rest go last")
	cmd.Flags().StringVar(&request.Soak, "soak", "1m", "how `long` a wave must stay settled before the next starts")
	skip := cmd.Flags().StringSlice("skip", nil, "a `cluster` to leave out")
	key := cmd.Flags().String("idempotency-key", "", "makes a repeat of the command print the same change instead of making another")
	require(cmd, "reason")
	export := cmd.Flags().Bool("export", false, "write nothing, and export the change for Git: as a pull request, if the cluster has a repository")
	wait := cmd.Flags().Bool("wait", false, "show progress until the rollout has ended; exit 1 if it stalls or fails")
	timeout := cmd.Flags().Duration("timeout", time.Hour, "how long --wait waits")
	output := outputFlag(cmd, append([]string{"json"}, exportFormats...)...)
	return onServer(cmd, func(cmd *cobra.Command, args []string, client api.Client) (err error) {
		request.PlanRequest, err = propose(args)
		if err != nil {
			return err
		}
		request.Skip, request.Export = *skip, *export || isExport(output.value)
		if request.Resume != 0 && !cmd.Flags().Changed("soak") { // It keeps its own.
			request.Soak = ""
		}
		for _, wave := range *waves {
			request.Waves = append(request.Waves, strings.Split(wave, ","))
		}
		made, err := client.ApplyOnce(cmd.Context(), request, *key)
		if refused, ok := errors.AsType[*api.RefusedError](err); ok && refused.Plan != nil {
			return errors.Join(printRefused(cmd, *refused.Plan, output.value), explainRefusal(refused, output.value))
		} else if err != nil {
			return err
		}
		made = awaitPullRequests(cmd.Context(), client, made, *timeout)
		if !*wait || made.ID == 0 {
			return cmp.Or(printChange(cmd, made, client.URL, output.value), unfinished(made))
		}
		if output.value == "json" { // A program wants one object: the change as it has ended.
			made, err = follow(cmd.Context(), client, made, *timeout, cmd.ErrOrStderr())
			return cmp.Or(printChange(cmd, made, client.URL, output.value), err)
		}
		err = printChange(cmd, made, client.URL, output.value)
		if err == nil {
			_, err = follow(cmd.Context(), client, made, *timeout, cmd.ErrOrStderr())
		}
		return err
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
func unfinished(c history.Change) error {
	if c.Errors() != "" {
		return fmt.Errorf("change %d: %s\n%s", c.ID, c.Status, c.Errors())
	}
	for _, t := range c.Targets {
		if t.Status == history.Applying {
			return fmt.Errorf("change %d got no answer from a cluster; Berth settles it once that is back, so check `berth history`\n%s", c.ID, t.Error)
		}
	}
	return pullRequestTrouble(c)
}
