package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth-dev/berth/internal/words"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use %s", words.Or(c.allowed))
	}
	c.value = value
	return nil
}

// choiceFlag adds a flag whose default is the first of its values.
func choiceFlag(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage)
	must(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

// outputFlag adds -o, which is text unless told otherwise.
func outputFlag(cmd *cobra.Command, formats ...string) *choice {
	return choiceFlag(cmd, "output", "o", "how to print the result", append([]string{"text"}, formats...)...)
}

func require(cmd *cobra.Command, flag string) { must(cmd.MarkFlagRequired(flag)) }

// must is for cobra's calls that fail only if there is no such flag.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// dataDirFlag adds --data-dir, with the same default and variable for every command.
func dataDirFlag(cmd *cobra.Command) *string {
	dir := os.Getenv(variableOf("data-dir"))
	if dir == "" {
		dir = "berth-data"
		if config, err := os.UserConfigDir(); err == nil {
			dir = filepath.Join(config, "berth")
		}
	}
	return cmd.Flags().String("data-dir", dir, "the `directory` that holds Berth's database")
}

func variableOf(flag string) string {
	return "BERTH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// fromEnvironment sets each flag that was not given from its BERTH_ variable.
func fromEnvironment(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		value := os.Getenv(variableOf(flag.Name))
		if flag.Changed || value == "" || err != nil {
			return
		}
		err = flag.Value.Set(value)
		if err != nil {
			err = fmt.Errorf("%s=%q: %w", variableOf(flag.Name), value, err)
		}
	})
	return err
}
