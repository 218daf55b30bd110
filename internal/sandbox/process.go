package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
)

// group is a process group that does not outlive this process. Its leader is a shell that waits for the end of a pipe,
// which the kernel closes however this process ends, and then kills the group, stopped processes included.
type group struct {
	leader *exec.Cmd
	stdin  io.Closer
}

func newGroup() (*group, error) {
	// The kernel sends SIGHUP to an orphaned group in which a process is stopped.
	leader := exec.Command("/bin/sh", "-c", `trap "" HUP INT TERM; read -r line; kill -s KILL 0`) //nolint:noctx // it ends with its pipe
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &group{leader: leader, stdin: stdin}, leader.Start()
}

func (g *group) close() {
	_ = g.stdin.Close()
	_ = g.leader.Wait() // it kills itself
}

// child is the hub or a member: a command that may be run many times over the same data and address.
type child struct {
	name, dir, address, log string
	command                 []string

	process *os.Process
	// exited is closed when the latest process has ended, and exitErr then says how.
	exited  chan struct{}
	exitErr error
}

func (c *child) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return c.process != nil
	}
}

func (c *child) launch(g *group) error {
	if err := os.RemoveAll(adminKubeconfig(c.dir)); err != nil {
		return err
	}
	log, err := os.OpenFile(c.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(c.command[0], c.command[1:]...) //nolint:noctx,gosec // muster's own binary, which ends with the group
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", c.name, err)
	}
	exited := make(chan struct{})
	c.process, c.exited = cmd.Process, exited
	go func() {
		c.exitErr = cmd.Wait()
		close(exited)
	}()
	return nil
}

func (c *child) awaitReady(ctx context.Context) error {
	for !fileutil.Exist(adminKubeconfig(c.dir)) {
		select {
		case <-c.exited:
			return c.exitError()
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s, whose log is %s: %w", c.name, c.log, ctx.Err())
		case <-time.After(pollPeriod):
		}
	}
	return nil
}

// exitError explains an end that nobody asked for.
func (c *child) exitError() error {
	log, _ := os.ReadFile(c.log)
	last := strings.TrimSpace(string(log))
	last = last[strings.LastIndexByte(last, '\n')+1:]
	return fmt.Errorf("%s ended (%w); its log, %s, ends: %s", c.name, cmp.Or(c.exitErr, errors.New("exit status 0")), c.log, last)
}

func (c *child) signal(signal syscall.Signal) error {
	if !c.running() {
		return fmt.Errorf("%s is not running", c.name)
	}
	return c.process.Signal(signal)
}

func (c *child) kill() {
	if c.process != nil {
		_ = c.process.Kill() // it may have ended already
		<-c.exited
	}
}

// reservePort finds a free port below the range from which Linux and macOS number outgoing connections,
// so that none takes it while its cluster is down.
func reservePort(ctx context.Context) (listener net.Listener, err error) {
	for range 100 {
		port := 20000 + rand.IntN(12000) //nolint:gosec // not a secret
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("finding a free port: %w", err)
}
