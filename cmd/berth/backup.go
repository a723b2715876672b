package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE", Short: "Copy the database to a new file, even while Berth serves", Args: cobra.ExactArgs(1)}
	dir := dataDirFlag(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, args []string) error {
		if err := hasDatabase(*dir); err != nil {
			return err
		}
		head, err := store.Backup(cmd.Context(), *dir, args[0])
		if err != nil {
			return fmt.Errorf("no backup was made: %w", err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote and verified %s: %s, head %s\n", args[0], words.Count(head.Seq, "event"), head.Hash)
		return nil
	})
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE", Short: "Replace the database with a backup, while Berth is stopped", Args: cobra.ExactArgs(1)}
	dir := dataDirFlag(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, args []string) error {
		restored, err := auth.Restore(cmd.Context(), args[0], *dir, time.Now())
		if err != nil {
			return fmt.Errorf("restore: %w", err)
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "Restored %s, head %s\n", words.Count(restored.Head.Seq, "event"), restored.Head.Hash)
		if restored.Kept != "" {
			fmt.Fprintln(out, "The replaced database is in", restored.Kept)
		}
		fmt.Fprintln(out, "Everyone is signed out. Accounts and tokens are as in the backup, so disable or revoke again any that you have disabled or revoked since.")
		return nil
	})
	return cmd
}
