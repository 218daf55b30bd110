package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	cgroupRoot   = "/sys/fs/cgroup"
	cgroupPrefix = "muster-lab-"
	// cpuShares weighs a group as eight busy threads. By default all of its processes together would weigh as one.
	cpuShares = "8192"
)

// hierarchy is one tree of cgroup v1.
type hierarchy struct {
	// options select it in a mount: "cpu,cpuacct", or "name=systemd".
	options string
	// current is the path of this process's cgroup.
	current string
}

func (h hierarchy) mountPoint() string {
	return filepath.Join(cgroupRoot, strings.TrimPrefix(h.options, "name="))
}

func (h hierarchy) has(controller string) bool {
	return slices.Contains(strings.Split(h.options, ","), controller)
}

// child is the folder of a group below this process's own, whose limits therefore hold for it.
func (h hierarchy) child(name string) string { return filepath.Join(h.mountPoint(), h.current, name) }

func hierarchies() (all []hierarchy, err error) {
	table, err := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(table)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] != "" {
			all = append(all, hierarchy{options: fields[1], current: fields[2]})
		}
	}
	return all, err
}

func checkCgroups() error {
	all, err := hierarchies()
	if err != nil {
		return err
	}
	for _, controller := range []string{"cpu", "cpuacct", "cpuset", "memory", "pids", "devices", "freezer"} {
		if !slices.ContainsFunc(all, func(h hierarchy) bool { return h.has(controller) }) {
			return fmt.Errorf("real nodes need cgroup v1, and this machine has no v1 hierarchy with the controller %s", controller)
		}
	}
	const writable = 2
	for _, h := range all {
		if err := syscall.Access(h.child(""), writable); err != nil {
			return fmt.Errorf("real nodes need to make cgroups in %s: %w", h.child(""), err)
		}
	}
	return nil
}

// claimCgroup picks a name for a lab's group, and returns the function that removes the group and all below it.
// It first removes the groups of labs whose janitors were killed, which are those that nobody has locked.
func claimCgroup() (name string, remove func() error, err error) {
	all, err := hierarchies()
	if err != nil {
		return "", nil, err
	}
	// The locks are in the first hierarchy. This one keeps a new group from being taken for a stale one.
	parent, err := lock(all[0].child(""), syscall.LOCK_EX)
	if err != nil {
		return "", nil, err
	}
	defer parent.Close()
	others, _ := filepath.Glob(all[0].child(cgroupPrefix + "*")) // the pattern is well formed
	for _, dir := range others {
		if stale, err := lock(dir, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = removeCgroup(all, filepath.Base(dir)) // the next lab tries again
			stale.Close()
		}
	}

	name = cgroupPrefix + rand.Text()[:8]
	if err := os.Mkdir(all[0].child(name), 0o755); err != nil {
		return "", nil, err
	}
	held, err := lock(all[0].child(name), syscall.LOCK_EX)
	if err != nil {
		return "", nil, err
	}
	return name, func() error {
		defer held.Close()
		// The kernel takes a moment to let go of processes that have ended.
		var failure error
		_ = wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			failure = removeCgroup(all, name)
			return failure == nil, nil
		})
		return failure
	}, nil
}

func lock(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// removeCgroup leaves the first hierarchy for last, so that what it fails to remove can be found again.
func removeCgroup(all []hierarchy, name string) error {
	for _, h := range slices.Backward(all) {
		var dirs []string
		err := filepath.WalkDir(h.child(name), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, dir := range slices.Backward(dirs) {
			if err := os.Remove(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// joinCgroup moves this process into the named group below its present one.
func joinCgroup(name string) error {
	all, err := hierarchies()
	if err != nil {
		return err
	}
	for _, h := range all {
		if err := h.join(name); err != nil {
			return err
		}
	}
	return nil
}

func (h hierarchy) join(name string) error {
	write := func(file, value string) error {
		return os.WriteFile(filepath.Join(h.child(name), file), []byte(value), 0o600)
	}
	inherit := func(file string) error {
		value, err := os.ReadFile(h.child(file))
		return errors.Join(err, write(file, string(value)))
	}
	err := os.MkdirAll(h.child(name), 0o755)
	if h.has("cpuset") {
		err = errors.Join(err, inherit("cpuset.cpus"), inherit("cpuset.mems"))
	}
	if h.has("cpu") {
		err = errors.Join(err, write("cpu.shares", cpuShares))
	}
	const self = "0"
	return errors.Join(err, write("cgroup.procs", self))
}

// rootCgroupsHere makes this process's groups the roots of all that this thread and its children can see.
func rootCgroupsHere() error {
	all, err := hierarchies()
	if err != nil {
		return err
	}
	if err := errors.Join(syscall.Unshare(syscall.CLONE_NEWCGROUP), mountMemory(cgroupRoot)); err != nil {
		return err
	}
	for _, h := range all {
		options := h.options
		if strings.HasPrefix(options, "name=") {
			options = "none," + options
		}
		err = errors.Join(err, os.Mkdir(h.mountPoint(), 0o755), mount("cgroup", h.mountPoint(), "cgroup", 0, options))
	}
	return err
}
