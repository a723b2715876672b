package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/lists"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import -f FILE", Short: "Convert other tools' settings into documents", Args: cobra.NoArgs,
		Long: "Convert " + importer.Formats + ".\n\n" +
			"It needs no server and changes nothing. The documents go to standard output, and what did not carry over to standard error.",
		Example: `  berth import -f karpenter.json --cluster prod-eu | berth plan -f -
  az aks show -g shop -n prod | berth import -f - --name thrifty > thrifty.yaml
  berth import -f flags.txt -f assignment.json
  berth import -f templates.json --namespace shop --database orders --component mysql`,
	}
	var options importer.Options
	files := cmd.Flags().StringArrayP("file", "f", nil, "a `file` to convert, or - for standard input; repeat for more")
	cmd.Flags().StringVar(&options.Name, "name", "", "the document's name, or the start of each one's if there are several")
	cmd.Flags().StringVar(&options.Cluster, "cluster", "", "the cluster for documents that name none")
	cmd.Flags().StringVar(&options.Namespace, "namespace", "", "for instance templates: the database's namespace")
	cmd.Flags().StringVar(&options.Database, "database", "", "for instance templates: the KubeBlocks Cluster")
	cmd.Flags().StringVar(&options.Component, "component", "", "for instance templates: its component")
	require(cmd, "file")
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		inputs, err := lists.TryMap(*files, func(name string) (importer.Input, error) { return readInput(name, cmd.InOrStdin()) })
		if err != nil {
			return err
		}
		result, err := importer.Convert(options, inputs...)
		if err != nil {
			return err
		}
		return printDocuments(cmd, result.YAML(), result.Remarks())
	})
	return cmd
}

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export", Short: "Print the latest revision of every document", Args: cobra.NoArgs,
		Example: "  berth export > berth.yaml\n  berth export | berth plan -f -",
	}
	return onServer(cmd, func(cmd *cobra.Command, _ []string, client api.Client) error {
		bundle, err := client.Bundle(cmd.Context())
		if err != nil {
			return err
		}
		if len(bundle.Documents)+len(bundle.Notes) == 0 {
			return printDocuments(cmd, "", []string{"Berth has no documents yet."})
		}
		return printDocuments(cmd, bundle.YAML(), bundle.Notes)
	})
}

// printNotes keeps them off standard output, which may be for a program.
func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", oneLine(note))
	}
}

func printDocuments(cmd *cobra.Command, text string, notes []string) error {
	printNotes(cmd, notes)
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}
