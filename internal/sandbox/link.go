package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"k8s.io/apimachinery/pkg/util/wait"
)

// A member is reached through its link, a relay inside its own process. Cutting the link is a network fault:
// connections drop and new ones are refused, while the member works on. The link is cut for as long as the member's
// folder holds cutFile, so any process can cut it.
const (
	cutFile     = "cut"
	pollPeriod  = 50 * time.Millisecond
	linkTimeout = 20 * time.Second
)

// ServeLink relays address to the API server at url until ctx ends, and calls ready once it does.
func ServeLink(ctx context.Context, dir, address, url string, ready func()) error {
	ready = sync.OnceFunc(ready)
	for ctx.Err() == nil {
		cut := isCut(dir)
		connected, disconnect := context.WithCancel(ctx)
		if !cut {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				disconnect()
				return err
			}
			go relay(connected, listener, strings.TrimPrefix(url, "https://"))
		}
		ready()
		_ = wait.PollUntilContextCancel(ctx, pollPeriod, false, func(context.Context) (bool, error) { return isCut(dir) != cut, nil })
		disconnect()
	}
	return nil
}

func isCut(dir string) bool { return fileutil.Exist(filepath.Join(dir, cutFile)) }

func relay(ctx context.Context, listener net.Listener, target string) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go splice(ctx, client, target)
	}
}

// splice copies both ways between client and target, until either hangs up or ctx ends.
func splice(ctx context.Context, client net.Conn, target string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		hangUp()
	}
	go pump(client, server)
	go pump(server, client)
	<-ctx.Done()
}

// Cut takes a member of the sandbox that runs in dir off the network, and returns once it refuses connections.
func Cut(ctx context.Context, dir, name string) error { return setLink(ctx, dir, name, false) }

// Restore undoes Cut, and returns once the member accepts connections.
func Restore(ctx context.Context, dir, name string) error { return setLink(ctx, dir, name, true) }

func setLink(ctx context.Context, dir, name string, up bool) error {
	member, err := runningMember(dir, name)
	if err != nil {
		return err
	}
	marker := filepath.Join(clusterDir(dir, name), cutFile)
	if up {
		err = os.RemoveAll(marker)
	} else {
		err = os.WriteFile(marker, nil, 0o600)
	}
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, pollPeriod, linkTimeout, true, func(ctx context.Context) (bool, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", member.Address)
		if err != nil {
			return !up && errors.Is(err, syscall.ECONNREFUSED), nil
		}
		return up, conn.Close()
	})
	if err != nil {
		return fmt.Errorf("%s does not respond; see %s: %w", name, logPath(dir, name), err)
	}
	return nil
}
