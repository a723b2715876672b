package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// onDataDir completes a command that works on the database itself, with or without a running server.
// Only a command that creates something may create the database.
func onDataDir(cmd *cobra.Command, body func(cmd *cobra.Command, args []string, accounts auth.Accounts) error) *cobra.Command {
	dir := dataDirFlag(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, args []string) error {
		if _, err := os.Stat(filepath.Join(*dir, store.File)); err != nil && cmd.Name() != "create" {
			return fmt.Errorf("no database in %s; give the server's --data-dir", *dir)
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

func roleFlag(cmd *cobra.Command) *choice {
	role := &choice{}
	for _, name := range auth.Roles {
		role.allowed = append(role.allowed, string(name))
	}
	cmd.Flags().Var(role, "role", "what it may do")
	require(cmd, "role")
	return role
}

func tokenCommand() *cobra.Command {
	create := &cobra.Command{Use: "create NAME --role ROLE", Short: "Print a new API token, once", Args: cobra.ExactArgs(1)}
	role := roleFlag(create)
	onDataDir(create, func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
		token, err := accounts.CreateToken(cmd.Context(), args[0], auth.Role(role.value))
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), token)
		}
		return err
	})
	revoke := onDataDir(&cobra.Command{Use: "revoke NAME", Short: "End every token with this name", Args: cobra.ExactArgs(1)},
		func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
			return accounts.RevokeTokens(cmd.Context(), args[0])
		})
	return group("token", "Manage API tokens", create, revoke)
}

func userCommand() *cobra.Command {
	create := &cobra.Command{Use: "create NAME --role ROLE", Short: "Add an account, and print its password", Args: cobra.ExactArgs(1)}
	role := roleFlag(create)
	fromStdin := create.Flags().Bool("password-stdin", false, "read the password from standard input instead of making one")
	onDataDir(create, func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
		password := strings.ToLower(rand.Text())
		if *fromStdin {
			typed, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 1024))
			if err != nil {
				return fmt.Errorf("read the password: %w", err)
			}
			password = strings.TrimRight(string(typed), "\r\n")
		}
		err := accounts.CreateUser(cmd.Context(), args[0], password, auth.Role(role.value))
		if err == nil && !*fromStdin {
			fmt.Fprintln(cmd.OutOrStdout(), password)
		}
		return err
	})

	link := &cobra.Command{Use: "link NAME", Short: "Print a link that signs an account in, once", Args: cobra.ExactArgs(1)}
	url := link.Flags().String("url", serverURL(), "where the server is reached")
	onDataDir(link, func(cmd *cobra.Command, args []string, accounts auth.Accounts) error {
		secret, err := accounts.SignInLink(cmd.Context(), args[0])
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s/sign-in/link?token=%s\n", strings.TrimRight(*url, "/"), secret)
		}
		return err
	})
	return group("user", "Manage local accounts", create, link)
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
