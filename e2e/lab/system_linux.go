package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// pluginDir is where Debian puts the CNI plugins.
const pluginDir = "/usr/lib/cni"

// check says why this machine cannot hold a lab, if it cannot.
func check() error {
	if os.Geteuid() != 0 {
		return errors.New("real nodes need root")
	}
	var missing []string
	for _, program := range []string{
		"containerd", "ctr", "runc", "buildah", "busybox", "ip", "nsenter", filepath.Join(pluginDir, "bridge"),
		"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "helm",
	} {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, program)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("real nodes need %s; e2e/README.md names the packages", strings.Join(missing, ", "))
	}
	if err := run("unshare", "--mount", "--net", "--pid", "--cgroup", "--fork", "--mount-proc", "true"); err != nil {
		return fmt.Errorf("real nodes need namespaces of their own: %w", err)
	}
	return checkCgroups()
}

// run runs a short command, and returns what it printed as part of its failure.
func run(program string, args ...string) error {
	cmd := exec.CommandContext(context.Background(), program, args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, strings.TrimSpace(string(out)))
	}
	return nil
}

// ip runs each line as the arguments of ip(8).
func ip(lines ...string) error {
	for _, line := range lines {
		if err := run("ip", strings.Fields(line)...); err != nil {
			return err
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := syscall.Mount(source, target, kind, flags, options); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

func mountProc() error { return mount("proc", "/proc", "proc", 0, "") }

// mountMemory hides each folder behind an empty one in memory.
func mountMemory(dirs ...string) (err error) {
	for _, dir := range dirs {
		err = errors.Join(err, os.MkdirAll(dir, 0o755), mount("tmpfs", dir, "tmpfs", 0, "mode=755"))
	}
	return err
}

// mountReadOnly changes the mount points in this namespace only, and not the file systems behind them.
func mountReadOnly(points ...string) (err error) {
	for _, point := range points {
		err = errors.Join(err, mount("", point, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	}
	return err
}
