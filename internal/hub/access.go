package hub

import (
	"context"
	"crypto/rand"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/anonymous"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/request/union"
	"k8s.io/apiserver/pkg/authentication/token/tokenfile"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	genericserver "k8s.io/apiserver/pkg/server"
)

// tokens hold a bearer token for each user inside the process. Unlike a certificate,
// a token never expires and costs no signature check on each request.
type tokens map[string]string

func newTokens(users ...string) tokens {
	t := tokens{}
	for _, name := range users {
		t[name] = rand.Text()
	}
	return t
}

// addTo has a server accept the tokens, and anonymous calls to the health endpoints alone.
// An authentication config file could say the latter too, but it would rule out the --oidc flags.
func (t tokens) addTo(authn *genericserver.AuthenticationInfo) {
	users := map[string]*user.DefaultInfo{}
	for name, token := range t {
		users[token] = &user.DefaultInfo{Name: name, Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
	}
	inProcess := bearertoken.New(authenticator.WrapAudienceAgnosticToken(authn.APIAudiences, tokenfile.New(users)))
	health := anonymous.NewAuthenticator([]apiserver.AnonymousAuthCondition{{Path: "/healthz"}, {Path: "/livez"}, {Path: "/readyz"}})
	authn.Authenticator = union.NewFailOnError(union.New(inProcess, authn.Authenticator), health)
}

// AdmitFunc validates a create, update or delete, of a subresource too, after the built-in checks.
// A custom resource arrives as *unstructured.Unstructured, a built-in one in Kubernetes' internal type.
// An API status error reaches the client as it is, and any other as Forbidden.
// Warnings go through k8s.io/apiserver/pkg/warning.
type AdmitFunc func(context.Context, admission.Attributes, authorizer.Authorizer) error

func (f AdmitFunc) addTo(config *genericserver.Config) {
	if f == nil {
		return
	}
	config.AdmissionControl = admission.NewChainHandler(config.AdmissionControl, admitPlugin{
		Handler:    admission.NewHandler(admission.Create, admission.Update, admission.Delete),
		admit:      f,
		authorizer: config.Authorization.Authorizer,
	})
}

type admitPlugin struct {
	*admission.Handler
	admit      AdmitFunc
	authorizer authorizer.Authorizer
}

func (p admitPlugin) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	err := p.admit(ctx, request, p.authorizer)
	if err == nil {
		return nil
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status
	}
	return admission.NewForbidden(request, err)
}
