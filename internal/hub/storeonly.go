package hub

import (
	"net"
	"net/http"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	"k8s.io/client-go/rest"
	"k8s.io/kube-aggregator/pkg/controllers/autoregister"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	kubeoptions "k8s.io/kubernetes/pkg/kubeapiserver/options"
	flowcontrolrest "k8s.io/kubernetes/pkg/registry/flowcontrol/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
	"k8s.io/kubernetes/plugin/pkg/admission/security/podsecurity"
)

// A hub only stores what is applied to it: the objects are meant for the members. This file keeps the hub
// from mutating them, from refusing what a member would accept, and from acting on them.

func storeOnlyArgs() []string {
	return []string{
		// A Service may ask for either family, and name any node port.
		"--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/64",
		"--service-node-port-range=1-65535",
		// FlowSchemas are meant for the members too. Plain limits on requests in flight remain.
		"--enable-priority-and-fairness=false",
	}
}

// disabledAdmissionPlugins is every admission plugin but two that edit nothing and wait for no controller.
func disabledAdmissionPlugins() sets.Set[string] {
	return sets.New(kubeoptions.AllOrderedPlugins...).Delete(lifecycle.PluginName, podsecurity.PluginName)
}

func disableClusterControllers(config *app.Config) {
	// These hooks create objects that only a cluster with pods has a use for, and that a wide policy might select.
	config.KubeAPIs.ControlPlane.Generic.DisabledPostStartHooks.Insert(
		"bootstrap-controller",
		"start-cluster-authentication-info-controller",
		"start-legacy-token-tracking-controller",
		flowcontrolrest.PostStartHookName,
		schedulingrest.PostStartHookName,
	)
	aggregator := config.Aggregator.GenericConfig
	aggregator.LoopbackClientConfig = rest.CopyConfig(aggregator.LoopbackClientConfig)
	aggregator.LoopbackClientConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return ownAPIServices{next} })
}

// allowAnyClusterIP lets a Service name any IPv4 address. Completing a config refuses so wide a range,
// a limit from the time when the allocator kept a bitmap of it.
func allowAnyClusterIP(config app.CompletedConfig) {
	config.KubeAPIs.ServiceIPRange = net.IPNet{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)}
}

// ownAPIServices hides users' APIServices from the aggregator. Their backends do not run on the hub,
// and a dead one breaks discovery and so blocks the deletion of namespaces.
type ownAPIServices struct{ next http.RoundTripper }

func (t ownAPIServices) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet && request.URL.Path == "/apis/apiregistration.k8s.io/v1/apiservices" {
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("labelSelector", autoregister.AutoRegisterManagedLabel)
		request.URL.RawQuery = query.Encode()
	}
	return t.next.RoundTrip(request)
}
