package member

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/causes"
)

var discoveryResource = schema.GroupResource{Resource: "apis"}

// session is one unbroken spell of contact with a member. Its watches, queue and back-offs end with it,
// so that nothing stale, and no delay, outlives an outage.
type session struct {
	ctx    context.Context //nolint:containedctx // watches start on demand, and must end with the session
	close  func()
	member *Member

	namespaces []string
	transport  *http.Client
	client     *kube.Client
	typed      kubernetes.Interface
	discovery  *discovery.DiscoveryClient
	startedAt  time.Time
	knownTag   string
	doubt      chan struct{} // calls for a probe now

	writes    writes
	diagnoses diagnoses
	pods      podWatch
	refusals  chan refusal
	clock     causes.Clock
	surveys   surveys
	made      madeNamespaces

	mu          sync.RWMutex
	watches     map[schema.GroupVersionKind]*watch
	autoscalers *autoscalers
}

func openSession(ctx context.Context, m *Member, access Access) (*session, error) {
	s := &session{member: m, namespaces: access.Namespaces, doubt: make(chan struct{}, 1), watches: map[schema.GroupVersionKind]*watch{}}
	s.diagnoses = diagnoses{session: s, urgent: make(chan struct{}, 1), copies: map[Slot]*diagnosis{}}
	s.pods.unbroken, s.pods.troubled = map[string]watchStart{}, utilcache.NewExpiring()
	s.refusals = make(chan refusal, 1)

	config := rest.CopyConfig(access.Config)
	config.QPS = -1 // the number of writers is the limit, and the server's 429 the brake
	config.UserAgent = "muster"
	config.WarningHandler = rest.NoWarnings{}
	config.ContentType = runtime.ContentTypeProtobuf
	config.Wrap(limitAnswers)
	config.Wrap(s.clock.Wrap)
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: m.options.probeTimeout(), KeepAlive: 30 * time.Second}).DialContext
	}
	if config.Proxy == nil {
		config.Proxy = http.ProxyFromEnvironment // also keeps the transport out of client-go's global cache
	}
	dialer := connrotation.NewDialer(config.Dial)
	config.Dial = dialer.DialContext

	var err error
	if s.transport, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	if s.client, err = kube.NewClient(config, s.transport); err != nil {
		return nil, err
	}
	typed, err := kubernetes.NewForConfigAndClient(config, s.transport)
	if err != nil {
		return nil, err
	}
	s.typed, s.discovery = typed, typed.DiscoveryClient

	ctx, cancel := context.WithCancel(ctx)
	s.ctx, s.close = ctx, func() { cancel(); dialer.CloseAll() }
	return s, nil
}

func (s *session) start() {
	s.startedAt = time.Now()
	s.startWriting()
	s.startFollowingNamespaces()
	go s.keepDiagnosing()
	go s.keepConfirming()
	go s.keepMeasuring()
}

// reaches reports whether the credential may be used in a namespace; "" is the cluster scope.
func (s *session) reaches(namespace string) bool {
	return s.namespaces == nil || slices.Contains(s.namespaces, namespace)
}

// rediscover has the types read again at once, after an answer that contradicts them.
func (s *session) rediscover() {
	select {
	case s.doubt <- struct{}{}:
	default:
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// limitAnswers keeps a member that answers without end from filling the hub's memory. Watches limit each event instead.
func limitAnswers(next http.RoundTripper) http.RoundTripper {
	const largestAnswer = 256 << 20
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && !request.URL.Query().Has("watch") {
			response.Body = http.MaxBytesReader(nil, response.Body, largestAnswer)
		}
		return response, err
	})
}
