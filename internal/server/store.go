package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	_ "unsafe" // for go:linkname

	"go.etcd.io/etcd/client/pkg/v3/logutil"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// etcdClientLogger is the API server's, which has no setter and prints a line of JSON for every cancelled request.
//
//go:linkname etcdClientLogger k8s.io/apiserver/pkg/storage/storagebackend/factory.etcd3ClientLogger
var etcdClientLogger *zap.Logger

// store is an etcd that listens on no port and no socket: only this process can reach it.
type store struct {
	etcd *embed.Etcd
	grpc *grpc.Server
	pipe *bufconn.Listener
}

// startStore calls failed if etcd stops, whether asked to or not.
func startStore(dir string, fsync bool, failed func(error)) (*store, error) {
	logger, err := storeLogger()
	if err != nil {
		return nil, err
	}
	etcdClientLogger = logger

	config := embed.NewConfig()
	config.Dir = dir
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger)
	config.UnsafeNoFsync = !fsync
	config.QuotaBackendBytes = 8 << 30
	// With no peers, an election is only a delay, and a log kept for slow followers only takes memory.
	config.TickMs, config.ElectionMs = 50, 250
	config.SnapshotCatchUpEntries = 100

	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	stopped := fmt.Errorf("the store in %s stopped; run with -v=1 for etcd's log", dir)
	select {
	case <-etcd.Server.ReadyNotify():
	case <-etcd.Server.StopNotify():
		etcd.Close()
		return nil, stopped
	}

	s := &store{etcd: etcd, grpc: v3rpc.Server(etcd.Server, nil, nil), pipe: bufconn.Listen(16 << 10)}
	go func() { failed(errors.Join(stopped, s.grpc.Serve(s.pipe))) }()
	go func() {
		<-etcd.Server.StopNotify()
		s.grpc.Stop()
	}()
	return s, nil
}

func storeLogger() (*zap.Logger, error) {
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		return logutil.CreateDefaultZapLogger(zap.InfoLevel)
	}
	return logutil.CreateDefaultZapLogger(zap.PanicLevel)
}

// connect points the API server's etcd clients at the store.
func (s *store) connect(transport *storagebackend.TransportConfig) {
	// The address is never dialled.
	transport.ServerList = []string{"http://127.0.0.1:0"}
	transport.EgressLookup = func(egressselector.NetworkContext) (utilnet.DialFunc, error) {
		return func(ctx context.Context, _, _ string) (net.Conn, error) { return s.pipe.DialContext(ctx) }, nil
	}
}

func (s *store) stop() {
	s.grpc.Stop()
	s.etcd.Close()
}
