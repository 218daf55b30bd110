package hub

import (
	_ "unsafe" // for go:linkname

	clientv3 "go.etcd.io/etcd/client/v3"
	etcdkubernetes "go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"google.golang.org/grpc"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// newEtcdClient is how the API server gets a client for each of its hundred or so resources. It has no setter.
//
//go:linkname newEtcdClient k8s.io/apiserver/pkg/storage/storagebackend/factory.newETCD3Client
var newEtcdClient func(storagebackend.TransportConfig) (*etcdkubernetes.Client, error)

// shortcut has those clients call the embedded etcd directly, which spares each a connection and each write its gRPC.
// Only the question of etcd's version and size still goes through the pipe.
func (s *embedded) shortcut() {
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
