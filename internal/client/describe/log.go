package describe

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/cause"
	"muster.dev/muster/internal/core/text"
)

// The limits of a log's end.
const (
	linesKept   = 200
	longestLine = 2000
)

// Run chooses among a container's runs.
type Run string

// The runs that have a log.
const (
	// TellingRun is the one that best explains the pod's state.
	TellingRun  Run = ""
	LatestRun   Run = "latest"
	PreviousRun Run = "previous"
)

// LogRequest names a log of one of a copy's pods. With no container, it is that which best explains the pod's state.
type LogRequest struct {
	Cluster, Pod, Container string
	Run                     Run
}

// Log is the end of what one run of a container has printed.
type Log struct {
	// Containers are all of the pod's.
	Containers []string `json:"containers,omitempty"`
	Container  string   `json:"container,omitempty"`
	Previous   bool     `json:"previous,omitempty"`
	// Lines have no control characters.
	Lines []string `json:"lines,omitempty"`
	// Cut is true if there are earlier lines.
	Cut bool `json:"cut,omitempty"`
	// Note says how the run ended, or what the container waits for.
	Note string `json:"note,omitempty"`
	// Error says why there are no lines, or no more.
	Error string `json:"error,omitempty"`
}

// Log reads a log's last lines. It serves no pod but the workload's own.
func (r *Reader) Log(ctx context.Context, s *view.Snapshot, w *view.Workload, request LogRequest) Log {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	member, err := r.connect(s, w, request.Cluster)
	if err != nil {
		return Log{Error: "cannot read the log: " + err.Error()}
	}
	found, err := member.Pods(ctx, copyOf(w))
	if err != nil {
		return Log{Error: cannotRead("its pods", request.Cluster, err)}
	}
	at := slices.IndexFunc(found, func(pod pods.Pod) bool { return pod.Name == request.Pod })
	if at < 0 {
		return Log{Error: fmt.Sprintf("%s has no pod %s in %s now", w.Ref(), request.Pod, request.Cluster)}
	}
	pod, chosen := found[at], found[at].Log
	if request.Container != "" {
		var exists bool
		if chosen, exists = cause.LogOf(pod.Pod, request.Container, member.Now()); !exists {
			return Log{Containers: cause.ContainerNames(pod.Pod), Error: "the pod has no container " + request.Container}
		}
	}
	if request.Run != TellingRun {
		chosen = cause.LatestLog(pod.Pod, chosen.Container, request.Run == PreviousRun, member.Now())
	}
	log := Log{Containers: cause.ContainerNames(pod.Pod), Container: chosen.Container, Previous: chosen.Previous, Note: chosen.Note}
	if chosen.Run == 0 {
		log.Error = "there is no log"
		return log
	}
	stream, err := member.Open(ctx, pod, chosen, corev1.PodLogOptions{TailLines: new(int64(linesKept + 1))})
	if err == nil {
		defer stream.Close()
		log.Lines, log.Cut, err = lastLines(stream)
	}
	if err != nil {
		log.Error = cannotRead("the log", request.Cluster, err)
	}
	return log
}

// lastLines reads to the end in bounded memory, however long a line is.
func lastLines(stream io.Reader) (lines []string, cut bool, err error) {
	reader := bufio.NewReaderSize(stream, 4*longestLine+1)
	for continued := false; ; {
		part, goesOn, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return lines, cut, nil
		} else if err != nil {
			return lines, cut, err
		}
		if !continued {
			lines = append(lines, plainLine(string(part)))
		}
		if continued = goesOn; len(lines) > linesKept {
			lines, cut = lines[1:], true
		}
	}
}

// colours are the escape sequences with which programs tint their logs.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func plainLine(line string) string {
	return text.Plain(strings.ReplaceAll(colours.ReplaceAllString(text.Cut(line, longestLine), ""), "\t", "    "))
}
