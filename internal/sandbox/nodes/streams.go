package nodes

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"
)

const streamIdleTimeout = time.Hour

// containerRuntime answers exec and port-forward over the kubelet's own protocols, with nothing behind them.
type containerRuntime struct{}

func serveExec(w http.ResponseWriter, r *http.Request) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, containerRuntime{}, r.PathValue("pod"), "", r.PathValue("container"), r.URL.Query()["command"], options,
		streamIdleTimeout, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

// ExecInContainer prints what the command would, at once, and exits as it would. A lone cat gives its input back.
func (containerRuntime) ExecInContainer(_ context.Context, _, _, _ string, command []string, in io.Reader, out, _ io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if out != nil && in != nil && slices.Equal(command, []string{"cat"}) {
		_, err := io.Copy(out, in)
		return err
	}
	outcome := interpret(command, false)
	for _, l := range output(command, min(outcome.lasts, time.Minute)) {
		if out != nil {
			fmt.Fprintln(out, l.text)
		}
	}
	if code := int(outcome.exitCode); code != 0 {
		return utilexec.CodeExitError{Err: fmt.Errorf("exit code %d", code), Code: code}
	}
	return nil
}

func servePortForward(w http.ResponseWriter, r *http.Request) {
	options, err := portforward.NewV4Options(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	portforward.ServePortForward(w, r, containerRuntime{}, r.PathValue("pod"), "", options,
		streamIdleTimeout, remotecommand.DefaultStreamCreationTimeout, portforward.SupportedProtocols)
}

// PortForward answers one HTTP request, on any port.
func (containerRuntime) PortForward(_ context.Context, pod, _ string, port int32, stream io.ReadWriteCloser) error {
	defer stream.Close()
	if _, err := http.ReadRequest(bufio.NewReader(stream)); err != nil {
		return fmt.Errorf("a simulated pod speaks only HTTP: %w", err)
	}
	page := fmt.Sprintf("port %d of the simulated pod %s\n", port, pod)
	return (&http.Response{
		StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		ContentLength: int64(len(page)), Body: io.NopCloser(strings.NewReader(page)),
	}).Write(stream)
}
