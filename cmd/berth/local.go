package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// onDataDir completes a command that works on the database itself, with or without a running server.
// Only a command that creates something may create the database.
func onDataDir(cmd *cobra.Command, body func(cmd *cobra.Command, args []string, accounts auth.Accounts) error) *cobra.Command {
	dir := dataDirFlag(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, args []string) error {
		if err := hasDatabase(*dir); err != nil && cmd.Name() != "create" {
			return err
		}
		db, err := store.Open(cmd.Context(), *dir)
		if err != nil {
			return err
		}
		defer db.Close()
		return body(cmd, args, auth.Accounts{Store: db, Now: time.Now})
	})
	return cmd
}

func hasDatabase(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, store.File)); err != nil {
		return fmt.Errorf("no database in %s; give the server's --data-dir", dir)
	}
	return nil
}

func roleChoice() *choice {
	return &choice{allowed: lists.Strings(auth.Roles)}
}

// grantFlags adds --role and --clusters. The grant is filled in before the command runs.
func grantFlags(cmd *cobra.Command) *auth.Grant {
	grant, role := &auth.Grant{}, roleChoice()
	cmd.Flags().Var(role, "role", "what it may do")
	require(cmd, "role")
	cmd.Flags().StringVar(&grant.Scope, "clusters", "", "a label `selector` of the clusters that an editor may change (default: all)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		grant.Role = auth.Role(role.value)
		return auth.CheckScope(grant.Role, grant.Scope)
	}
	return grant
}

func tokenCommand() *cobra.Command {
	create := &cobra.Command{Use: "create NAME --role ROLE", Short: "Print a new API token, once", Args: cobra.ExactArgs(1)}
	grant := grantFlags(create)
	expires := create.Flags().String("expires", "never", "its `lifetime`, such as 12h or 90d")
	owner := create.Flags().String("owner", "", "the `user` whom it counts as, and whose access it never exceeds")
	onDataDir(create, func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
		lifetime, err := auth.ParseLifetime(*expires)
		if err != nil {
			return misuse{err}
		}
		request := auth.TokenRequest{Name: args[0], Role: grant.Role, Scope: grant.Scope, Owner: *owner, Lifetime: lifetime}
		token, err := accounts.IssueToken(cmd.Context(), auth.CommandLine, request)
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), token)
		return warnOfSelector(cmd, accounts.Store, grant.Scope)
	})
	revoke := onDataDir(&cobra.Command{Use: "revoke NAME", Short: "End every token with this name", Args: cobra.ExactArgs(1)},
		func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
			return accounts.RevokeTokens(cmd.Context(), args[0])
		})
	return group("token", "Manage API tokens", create, revoke)
}

func userCommand() *cobra.Command {
	create := &cobra.Command{Use: "create NAME --role ROLE", Short: "Add an account, and print its password", Args: cobra.ExactArgs(1)}
	grant := grantFlags(create)
	fromStdin := create.Flags().Bool("password-stdin", false, "read the password from standard input instead of making one")
	onDataDir(create, func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
		password := auth.NewPassword()
		if *fromStdin {
			typed, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 1024))
			if err != nil {
				return fmt.Errorf("read the password: %w", err)
			}
			password = strings.TrimRight(string(typed), "\r\n")
		}
		if err := accounts.AddUser(cmd.Context(), auth.CommandLine, args[0], password, *grant); err != nil {
			return err
		}
		if !*fromStdin {
			fmt.Fprintln(cmd.OutOrStdout(), password)
		}
		return warnOfSelector(cmd, accounts.Store, grant.Scope)
	})
	return group("user", "Manage accounts", create,
		linkCommand("link NAME", "Print a link that signs an account in, once", auth.Accounts.SignInLink),
		linkCommand("recover NAME", "Make an account an enabled admin, and print a link that works even without local sign-in", auth.Accounts.Recover))
}

func linkCommand(use, short string, issue func(auth.Accounts, context.Context, string) (string, error)) *cobra.Command {
	link := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	// Variables that a server would refuse leave the default.
	site, _, _ := locate(cmp.Or(os.Getenv(variableOf("public-url")), serverURL()), os.Getenv(variableOf("base-path")))
	url := link.Flags().String("url", cmp.Or(site, serverURL()), "where the server is reached")
	return onDataDir(link, func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
		secret, err := issue(accounts, cmd.Context(), args[0])
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s/sign-in/link?token=%s\n", strings.TrimRight(*url, "/"), secret)
		}
		return err
	})
}

func verifyCommand() *cobra.Command {
	return onDataDir(&cobra.Command{Use: "verify", Short: "Check history's hash chain", Args: cobra.NoArgs},
		func(cmd *cobra.Command, _ []string, accounts auth.Accounts) error {
			head, err := accounts.Store.Verify(cmd.Context())
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "History is intact: %s, head %s\n", words.Count(head.Seq, "event"), head.Hash)
			}
			return err
		})
}
