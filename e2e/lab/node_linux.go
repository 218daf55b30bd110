package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

// silenceKubelet is the signal on which a node stops its kubelet.
const silenceKubelet = syscall.SIGUSR1

// kubeletSysctls are the settings of the whole machine that a kubelet changes unless it finds these values.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
}

// runNode is PID 1 of a cluster. It runs each paragraph of its folder's file `daemons`, and ends when one of them does.
func runNode(dir string) error {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGCHLD, silenceKubelet)
	if err := isolateNode(dir); err != nil {
		return err
	}
	commands, err := os.ReadFile(filepath.Join(dir, "daemons"))
	if err != nil {
		return err
	}
	daemons := map[string]*os.Process{}
	for paragraph := range strings.SplitSeq(string(commands), "\n\n") {
		command := strings.Fields(paragraph)
		if daemons[command[0]], err = startDaemon(dir, command); err != nil {
			return err
		}
	}
	for received := range signals {
		if received == silenceKubelet {
			err = daemons["kubelet"].Signal(syscall.SIGSTOP)
		} else {
			err = reap(dir, daemons)
		}
		if err != nil {
			break
		}
	}
	return err
}

// isolateNode leaves the node nothing to write to but memory and its own cgroups.
func isolateNode(dir string) error {
	name := filepath.Base(dir)
	if err := errors.Join(mountProc(), joinCgroup(name), syscall.Sethostname([]byte(name))); err != nil {
		return err
	}
	if err := errors.Join(rootCgroupsHere(), maskSysctls(dir)); err != nil {
		return err
	}
	if err := mountMemory("/var/lib", "/var/log", "/run/containerd", "/run/netns"); err != nil {
		return err
	}
	if err := mountReadOnly("/", "/sys"); err != nil {
		return err
	}
	// The kubelet needs shared mounts. These were made private first, so they have no peers outside.
	return mount("", "/", "", syscall.MS_SHARED|syscall.MS_REC, "")
}

// maskSysctls shows the kubelet the values that it wants, and keeps the real ones from it.
func maskSysctls(dir string) (err error) {
	for _, area := range []string{"/proc/sys/kernel", "/proc/sys/vm", "/proc/sys/fs"} {
		err = errors.Join(err, mount(area, area, "", syscall.MS_BIND, ""), mountReadOnly(area))
	}
	for name, value := range kubeletSysctls {
		mask := filepath.Join(dir, "sysctl-"+filepath.Base(name))
		err = errors.Join(err, os.WriteFile(mask, []byte(value), 0o600), mount(mask, "/proc/sys/"+name, "", syscall.MS_BIND, ""))
	}
	return err
}

func logPath(dir, program string) string { return filepath.Join(dir, program+".log") }

func startDaemon(dir string, command []string) (*os.Process, error) {
	log, err := os.Create(logPath(dir, command[0]))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(command[0], command[1:]...) //nolint:noctx // it ends with the node
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	err = cmd.Start()
	return cmd.Process, err
}

// reap collects the processes that have ended, as PID 1 must, and fails if one was a daemon.
func reap(dir string, daemons map[string]*os.Process) error {
	for {
		pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 {
			return nil
		}
		for program, process := range daemons {
			if process.Pid == pid {
				return fmt.Errorf("%s of %s ended:\n%s", program, filepath.Base(dir), tail(logPath(dir, program)))
			}
		}
	}
}

func tail(path string) []byte {
	text, _ := os.ReadFile(path)
	return text[max(0, len(text)-2000):]
}
