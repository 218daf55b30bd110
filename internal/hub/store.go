package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// DefaultPrefix starts every key in etcd.
const DefaultPrefix = "/registry"

const etcdTimeout = 15 * time.Second

// Storage says where a server keeps its objects and keys. The zero value has both in the data folder.
type Storage struct {
	// Servers are the URLs of an external etcd, and the three files secure the connection to it.
	Servers                   []string
	CAFile, CertFile, KeyFile string
	// Prefix replaces DefaultPrefix.
	Prefix string
	// PKIDir holds the keys, which replicas must share.
	PKIDir string
}

// External reports whether other replicas may share the store.
func (s Storage) External() bool { return len(s.Servers) > 0 }

func (s Storage) pki(dir *dataDir) string { return cmp.Or(s.PKIDir, dir.pki()) }

// check refuses flags that would pass over the data in dir.
func (s Storage) check(dir *dataDir) error {
	used, encryption := fileutil.Exist(dir.store()), filepath.Join(s.pki(dir), encryptionFile)
	switch {
	case !s.External() && s.CAFile+s.CertFile+s.KeyFile != "":
		return errors.New("--etcd-cafile, --etcd-certfile and --etcd-keyfile need --etcd-servers")
	case used && s.External():
		return fmt.Errorf("%s holds an embedded store, which --etcd-servers would leave behind; "+
			"move it with `muster backup` and `muster restore --etcd-servers`, and choose another --data-dir", dir.path)
	case used && !fileutil.Exist(encryption):
		return fmt.Errorf("%s is missing, and the stored Secrets cannot be read without it; put it back from a backup", encryption)
	}
	return nil
}

// store is the etcd behind a server, embedded or not.
type store struct {
	storage Storage
	client  *clientv3.Client
	// prefix ends in a slash.
	prefix   string
	embedded *embedded
	// record is as checkFormatAndKey read or wrote it.
	record record
}

// open connects to the external etcd, or else starts one in dir.
func (s Storage) open(ctx context.Context, dir string, fsync bool, failed func(error)) (_ *store, err error) {
	opened := &store{storage: s, prefix: path.Join("/", cmp.Or(s.Prefix, DefaultPrefix)) + "/"}
	if s.External() {
		if opened.client, err = s.dial(ctx, opened.prefix); err != nil {
			return nil, fmt.Errorf("cannot reach etcd at %s; check --etcd-servers and its TLS flags: %w", strings.Join(s.Servers, ", "), err)
		}
		return opened, nil
	}
	if opened.embedded, err = startEmbedded(dir, fsync, failed); err != nil {
		return nil, err
	}
	opened.client = v3client.New(opened.embedded.etcd.Server)
	return opened, nil
}

func (s Storage) dial(ctx context.Context, key string) (_ *clientv3.Client, err error) {
	config := clientv3.Config{Endpoints: s.Servers, Logger: storeLogger()}
	if s.CAFile+s.CertFile+s.KeyFile != "" {
		if config.TLS, err = (transport.TLSInfo{TrustedCAFile: s.CAFile, CertFile: s.CertFile, KeyFile: s.KeyFile}).ClientConfig(); err != nil {
			return nil, err
		}
	}
	client, err := clientv3.New(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	// Unlike the client's own Get, this keeps the reason that the connection failed.
	if _, err := etcdserverpb.NewKVClient(client.ActiveConnection()).Range(ctx, &etcdserverpb.RangeRequest{Key: []byte(key)}, grpc.WaitForReady(true)); err != nil {
		_ = client.Close()
		return nil, err
	}
	return client, nil
}

// storeLogger prints etcd's own log, as JSON, at the debug level.
func storeLogger() *zap.Logger {
	if !slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		return zap.NewNop()
	}
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.Lock(os.Stderr), zap.InfoLevel))
}

// connect points the API server's etcd clients at the store.
func (s *store) connect(config *storagebackend.Config) {
	etcdClientLogger = storeLogger()
	config.Prefix = strings.TrimSuffix(s.prefix, "/")
	if s.embedded != nil {
		s.embedded.connect(&config.Transport)
		return
	}
	config.Transport.ServerList, config.Transport.TrustedCAFile = s.storage.Servers, s.storage.CAFile
	config.Transport.CertFile, config.Transport.KeyFile = s.storage.CertFile, s.storage.KeyFile
}

func (s *store) close() {
	_ = s.client.Close() // it reports its own cancellation
	if s.embedded != nil {
		s.embedded.stop()
	}
}

// count returns the number of objects whose keys start with folder.
func (s *store) count(ctx context.Context, folder string) (int64, error) {
	answer, err := s.client.Get(ctx, s.prefix+folder, clientv3.WithPrefix(), clientv3.WithCountOnly())
	if err != nil {
		return 0, err
	}
	return answer.Count, nil
}
