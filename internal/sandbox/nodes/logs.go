package nodes

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

const (
	followPeriod = 250 * time.Millisecond
	stampLayout  = "2006-01-02T15:04:05.000000000Z07:00"
)

// logServer works a log out from the pod's spec and status, so nothing is stored.
type logServer struct{ client kubernetes.Interface }

// runLog is the output of one run of a container.
type runLog struct {
	// id is the runtime's, which differs for each run.
	id      string
	entries []entry
	ended   bool
}

type entry struct {
	at   time.Time
	text string
}

func (s logServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var options corev1.PodLogOptions
	var log runLog
	read := func(previous bool) (runLog, error) {
		return s.read(r.Context(), r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"), previous)
	}
	err := legacyscheme.ParameterCodec.DecodeParameters(r.URL.Query(), corev1.SchemeGroupVersion, &options)
	if err == nil {
		log, err = read(options.Previous)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	var sent time.Time
	for entries := chosen(log.entries, options); ; {
		for _, e := range entries {
			if !e.at.After(sent) {
				continue
			}
			if options.Timestamps {
				e.text = e.at.UTC().Format(stampLayout) + " " + e.text
			}
			_, _ = io.WriteString(w, e.text+"\n") // a reader who has left ends the request
		}
		if sent = log.entries[len(log.entries)-1].at; !options.Follow || log.ended || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(followPeriod):
		}
		id := log.id
		if log, err = read(false); err == nil && log.id != id {
			log, err = read(true)
		}
		if entries = log.entries; err != nil || log.id != id {
			return
		}
	}
}

func chosen(entries []entry, options corev1.PodLogOptions) []entry {
	if options.TailLines != nil {
		entries = entries[max(int64(len(entries))-*options.TailLines, 0):]
	}
	since := cmp.Or(options.SinceTime, &metav1.Time{}).Time
	if options.SinceSeconds != nil {
		since = time.Now().Add(-time.Duration(*options.SinceSeconds) * time.Second)
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.at.Before(since) })
}

// read returns a log of at least one line. Its errors are the kubelet's.
func (s logServer) read(ctx context.Context, namespace, name, container string, previous bool) (runLog, error) {
	pod, annotations, err := s.podOf(ctx, namespace, name)
	if err != nil {
		return runLog{}, err
	}
	status, found := podutil.GetContainerStatus(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), container)
	state, run := status.State, status.RestartCount
	switch last := status.LastTerminationState; {
	case !found:
		return runLog{}, fmt.Errorf("container %q in pod %q is not available", container, name)
	case previous && last.Terminated == nil:
		return runLog{}, fmt.Errorf("previous terminated container %q in pod %q not found", container, name)
	case state.Waiting != nil && last.Terminated == nil:
		return runLog{}, fmt.Errorf("container %q in pod %q is waiting to start: %s", container, name, state.Waiting.Reason)
	case state.Waiting != nil:
		state = last
	case previous:
		state, run = last, run-1
	}

	log := runLog{id: status.ContainerID}
	start, end := cmp.Or(state.Running, &corev1.ContainerStateRunning{}).StartedAt.Time, time.Now()
	if exit := state.Terminated; exit != nil {
		log, start, end = runLog{id: exit.ContainerID, ended: true}, exit.StartedAt.Time, exit.FinishedAt.Time
	}
	specs := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	spec := specs[slices.IndexFunc(specs, func(c corev1.Container) bool { return c.Name == container })]
	var at time.Time
	for _, l := range annotations.log(&spec, run, end.Sub(start), state.Terminated) {
		// A status has whole seconds. The fractions put the runs and lines of one second in order.
		due := start.Add(l.after + time.Duration(run)*time.Microsecond)
		if at = at.Add(time.Nanosecond); at.Before(due) {
			at = due
		}
		log.entries = append(log.entries, entry{at, l.text})
	}
	return log, nil
}

func (s logServer) podOf(ctx context.Context, namespace, name string) (*corev1.Pod, steering, error) {
	core := s.client.CoreV1()
	pod, err := core.Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	in, err := core.Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	node, err := core.Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	if isLost(node) {
		return nil, nil, fmt.Errorf("node %s does not answer", node.Name)
	}
	return pod, steeringOf(pod, in, node), nil
}

func steeringOf(sources ...metav1.Object) steering {
	annotations := steering{}
	for _, source := range sources {
		maps.Copy(annotations, source.GetAnnotations())
	}
	return annotations
}
