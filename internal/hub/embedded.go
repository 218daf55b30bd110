package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	clientv3 "go.etcd.io/etcd/client/v3"
	etcdkubernetes "go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// embedded is an etcd that listens on no port and no socket: only this process can reach it.
type embedded struct {
	dir  string
	etcd *embed.Etcd
	grpc *grpc.Server
	pipe *bufconn.Listener
}

// startEmbedded calls failed if etcd stops, whether asked to or not.
func startEmbedded(dir string, fsync bool, failed func(error)) (*embedded, error) {
	logger := storeLogger().WithOptions(zap.WithFatalHook(fatalHook{dir}), zap.WithPanicHook(fatalHook{dir}))
	config := embed.NewConfig()
	config.Dir = dir
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger)
	config.UnsafeNoFsync = !fsync
	// Past its own quota etcd refuses even the writes that a deletion needs. See StoreLimits.
	config.QuotaBackendBytes = -1
	// With no peers, an election is only a delay, and a log kept for slow followers only takes memory.
	config.TickMs, config.ElectionMs = 50, 250
	config.SnapshotCatchUpEntries = 100
	// Each end of gRPC stops reading while it has 100 control frames to send. With more streams and a full pipe, both would for good.
	config.MaxConcurrentStreams = 32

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

	s := &embedded{dir: dir, etcd: etcd, grpc: v3rpc.Server(etcd.Server, nil, nil), pipe: bufconn.Listen(16 << 10)}
	go func() { failed(errors.Join(stopped, s.grpc.Serve(s.pipe))) }()
	go func() {
		<-etcd.Server.StopNotify()
		s.grpc.Stop()
	}()
	return s, nil
}

// fatalHook logs why etcd is exiting, as when a write fails. Nothing can stop cleanly after that.
type fatalHook struct{ dir string }

func (l fatalHook) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := errors.New(entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	slog.Error("the store cannot go on", "folder", l.dir, "error", explainFullDisk(err))
	os.Exit(1)
}

// skipTo makes revision the store's current one, with nothing before it to watch from, as of its next start.
func (s *embedded) skipTo(revision int64) {
	backend := s.etcd.Server.Backend()
	mvcc.SetScheduledCompact(backend.BatchTx(), revision)
	mvcc.SetFinishedCompact(backend.BatchTx(), revision)
	backend.ForceCommit()
}

// dial opens a connection through the pipe, whatever the address.
func (s *embedded) dial(ctx context.Context, _ string) (net.Conn, error) {
	return s.pipe.DialContext(ctx)
}

// connect points the API server's etcd clients at the store.
func (s *embedded) connect(transport *storagebackend.TransportConfig) {
	// The address is never dialled.
	transport.ServerList = []string{"http://127.0.0.1:0"}
	transport.EgressLookup = func(egressselector.NetworkContext) (utilnet.DialFunc, error) {
		return func(ctx context.Context, _, _ string) (net.Conn, error) { return s.pipe.DialContext(ctx) }, nil
	}
}

// bypassGRPC has the API server's etcd clients call the embedded etcd directly, which spares each a connection and each write its gRPC.
// Only the question of etcd's version and size still goes through the pipe.
func (s *embedded) bypassGRPC() {
	dial := grpc.WithContextDialer(s.dial)
	newEtcdClient = func(config storagebackend.TransportConfig) (*etcdkubernetes.Client, error) {
		client, err := etcdkubernetes.New(clientv3.Config{Endpoints: config.ServerList, DialOptions: []grpc.DialOption{dial}, Logger: etcdClientLogger})
		if err != nil {
			return nil, err
		}
		direct := v3client.New(s.etcd.Server)
		client.KV, client.Watcher, client.Lease = direct.KV, direct.Watcher, direct.Lease
		return client, nil
	}
}

func (s *embedded) stop() {
	s.grpc.Stop()
	s.etcd.Close()
}
