package main

import (
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/visible"
)

// logOptions are the flags of `berth serve` that shape its log.
type logOptions struct{ format, level *choice }

func (o *logOptions) addFlags(cmd *cobra.Command) {
	o.format = choiceFlag(cmd, "log-format", "", "how to write the log", "text", "json")
	o.level = choiceFlag(cmd, "log-level", "", "the lowest level to log; debug adds probes and live polls", "info", "debug", "warn", "error")
}

// loggers returns Berth's log, and the one for client-go. That never goes below info, where it would print the bodies of objects.
func (o logOptions) loggers(out io.Writer) (own, libraries *slog.Logger) {
	from := func(level slog.Level) *slog.Logger {
		options := &slog.HandlerOptions{Level: level, ReplaceAttr: visible.LogAttr}
		if o.format.value == "json" {
			return slog.New(slog.NewJSONHandler(out, options))
		}
		return slog.New(slog.NewTextHandler(out, options))
	}
	var level slog.Level
	_ = level.UnmarshalText([]byte(o.level.value)) // The flag takes only slog's names.
	return from(level), from(max(level, slog.LevelInfo))
}
