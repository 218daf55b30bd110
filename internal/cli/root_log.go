package cli

import (
	"flag"
	"io"
	"log/slog"
	"strconv"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

// addLogging gives every command the -v flag, and points slog and klog at w before it runs.
func addLogging(root *cobra.Command, w io.Writer) {
	verbosity := root.PersistentFlags().IntP("v", "v", 0,
		"log level: 1 adds muster's debug lines and Kubernetes' own log, 2 and up raise Kubernetes' level")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		return startLogging(w, *verbosity)
	}
}

func startLogging(w io.Writer, verbosity int) error {
	if verbosity <= 0 {
		slog.SetDefault(slog.New(slog.NewTextHandler(w, nil)))
		klog.SetLoggerWithOptions(logr.New(nil), klog.ContextualLogger(true))
		return nil
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug})))
	var flags flag.FlagSet
	klog.InitFlags(&flags)
	return flags.Set("v", strconv.Itoa(verbosity-1))
}
