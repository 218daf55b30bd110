package hub

import (
	"errors"
	"reflect"
	_ "unsafe" // for go:linkname

	etcdkubernetes "go.etcd.io/etcd/client/v3/kubernetes"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime/schema"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	controlplane "k8s.io/kubernetes/pkg/controlplane/apiserver"
)

// These are all the unexported variables of Kubernetes that muster uses. The linker checks neither that one exists
// nor its type, so linkname_test.go does.

// newEtcdClient is how the API server gets a client for each of its hundred or so resources. It has no setter.
//
//go:linkname newEtcdClient k8s.io/apiserver/pkg/storage/storagebackend/factory.newETCD3Client
var newEtcdClient func(storagebackend.TransportConfig) (*etcdkubernetes.Client, error)

// etcdClientLogger is the API server's, which has no setter and prints a line of JSON for every cancelled request.
//
//go:linkname etcdClientLogger k8s.io/apiserver/pkg/storage/storagebackend/factory.etcd3ClientLogger
var etcdClientLogger *zap.Logger

// groupPriorities order the built-in groups in discovery.
//
//go:linkname groupPriorities k8s.io/kubernetes/cmd/kube-apiserver/app.apiVersionPriorities
var groupPriorities map[schema.GroupVersion]controlplane.APIServicePriority

// wrapPostStartHooks replaces a server's start-up hooks, which it hands out with their functions in an unexported field.
func wrapPostStartHooks(server *genericserver.GenericAPIServer, wrap func(string, genericserver.PostStartHookFunc) genericserver.PostStartHookFunc) error {
	entries := server.PostStartHooks()
	for name, entry := range entries {
		field := reflect.ValueOf(&entry).Elem().FieldByName("hook")
		if !field.IsValid() || field.Type() != reflect.TypeFor[genericserver.PostStartHookFunc]() {
			return errors.New("this version of Kubernetes keeps its start-up hooks in another form")
		}
		hook := (*genericserver.PostStartHookFunc)(field.Addr().UnsafePointer())
		*hook = wrap(name, *hook)
		entries[name] = entry
	}
	return nil
}
