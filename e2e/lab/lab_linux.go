package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

const (
	roleVariable = "MUSTER_LAB_ROLE"
	// cgroupVariable names the cgroup that the janitor has made for the lab.
	cgroupVariable = "MUSTER_LAB_CGROUP"
	// scratch is the lab's folder. It is short, since it holds sockets.
	scratch = "/run/lab"
)

// Enter is for TestMain. It returns nil only in a copy of this process that is inside a new lab.
// Its error says why this machine cannot hold one.
func Enter() error {
	// A parent's death signal, and a new cgroup namespace, belong to one thread.
	runtime.LockOSThread()
	var err error
	role := os.Getenv(roleVariable)
	switch role {
	case "janitor":
		err = runJanitor()
	case "node":
		err = runNode(os.Args[1])
	case "lab":
		if err = furnish(); err == nil {
			return nil
		}
	default:
		if obstacle := check(); obstacle != nil {
			return obstacle
		}
		err = callJanitor()
	}
	code := 0
	if err != nil {
		fmt.Fprintln(os.Stderr, cmp.Or(role, "caller")+":", err)
		code = 1
	}
	os.Exit(code)
	return nil
}

// as prepares to run this program again, in a role.
func as(role string) (*exec.Cmd, error) {
	self, err := os.Executable()
	cmd := exec.Command(self, os.Args[1:]...) //nolint:noctx // it ends with its parent
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd, err
}

// callJanitor holds a pipe to the janitor, which the kernel closes however this process ends.
func callJanitor() error {
	janitor, err := as("janitor")
	if err != nil {
		return err
	}
	// In a session of its own, it survives a signal to the caller's process group.
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := janitor.StdinPipe()
	if err != nil {
		return err
	}
	defer lifeline.Close()
	return janitor.Run()
}

func runJanitor() (err error) {
	abandoned := make(chan os.Signal, 1)
	signal.Notify(abandoned, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		abandoned <- syscall.SIGHUP
	}()

	name, remove, err := claimCgroup()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	lab, err := as("lab")
	if err != nil {
		return err
	}
	lab.Env = append(lab.Env, cgroupVariable+"="+name)
	lab.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC,
		// Go also makes every mount private, so that none of the lab's shows outside.
		Unshareflags: syscall.CLONE_NEWNS,
		Pdeathsig:    syscall.SIGKILL,
	}
	if err := lab.Start(); err != nil {
		return err
	}
	go func() {
		<-abandoned
		_ = lab.Process.Kill() // it may have ended already
	}()
	return lab.Wait()
}

// furnish gives the lab its cgroup, its mounts and its network.
func furnish() error {
	if err := joinCgroup(os.Getenv(cgroupVariable)); err != nil {
		return err
	}
	if err := errors.Join(mountProc(), mountMemory("/run", "/var/lib", "/var/tmp")); err != nil {
		return err
	}
	return errors.Join(
		os.Mkdir(scratch, 0o700),
		os.Setenv("TMPDIR", "/var/tmp"),
		ip("link set lo up"),
		// The lab routes between its clusters. The setting belongs to its network namespace.
		os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o600),
	)
}
