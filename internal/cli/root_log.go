package cli

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"strconv"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

// addLogging gives every command the logging flags, and points slog and klog at w before it runs.
func addLogging(root *cobra.Command, w io.Writer) {
	verbosity := root.PersistentFlags().IntP("v", "v", 0,
		"log level: 1 adds muster's debug lines and Kubernetes' own log, 2 and up raise Kubernetes' level")
	format := root.PersistentFlags().String("log-format", "text", "`FORMAT` of the log: text or json")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		return startLogging(w, *verbosity, *format)
	}
}

func startLogging(w io.Writer, verbosity int, format string) error {
	level, klogArgs := slog.LevelDebug, []string{"-v=" + strconv.Itoa(verbosity-1)}
	if verbosity <= 0 {
		// Of Kubernetes' log, only the line that explains an exit gets through.
		level, klogArgs = slog.LevelInfo, []string{"-logtostderr=false", "-one_output", "-stderrthreshold=FATAL"}
		klog.SetOutput(io.Discard)
	}
	switch format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level})))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level})))
		if verbosity > 0 {
			// klog's levels are slog's, negated.
			klog.SetSlogLogger(slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: slog.Level(1 - verbosity)})))
		}
	default:
		return fmt.Errorf("--log-format takes text or json, not %q", format)
	}
	var flags flag.FlagSet
	klog.InitFlags(&flags)
	return flags.Parse(klogArgs)
}
