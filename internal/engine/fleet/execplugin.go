package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"k8s.io/client-go/transport"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/member"
)

// client-go can run these plugins too, but waits for one for ever, with a lock held.

const (
	pluginTimeout = 20 * time.Second
	// pluginRest is the least time between two runs.
	pluginRest = 5 * time.Second
	// refreshAhead is how long before a token expires the next is fetched.
	refreshAhead  = 2 * time.Minute
	longestOutput = 1 << 20
)

// ExecPlugins are the paths of the programs that may be run for a member's token, by their names.
type ExecPlugins map[string]string

// FindExecPlugins looks the programs up, so that a mistake shows at the start.
func FindExecPlugins(programs []string) (ExecPlugins, error) {
	found := ExecPlugins{}
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err != nil {
			return nil, err
		}
		found[filepath.Base(program)] = path
	}
	return found, nil
}

// UsePlugins must come before Run.
func (f *Fleet) UsePlugins(plugins ExecPlugins) { f.means.Plugins = plugins }

// loadsCode matches the variables by which a listed program could be made to run another.
var loadsCode = regexp.MustCompile(`^(PATH|ENV|IFS|SHELLOPTS|BASH.*|LD_.*|DYLD_.*|.*PYTHON.*|NODE_OPTIONS|PERL.*|RUBY.*)$|=`)

// prepare checks a Secret's plugin. What runs is always the listed program of that name, whatever path the Secret gives.
func (listed ExecPlugins) prepare(secret types.NamespacedName, encoded string, to *rest.Config) (*plugin, *workload.Silence) {
	refuse := func(reason, format string, args ...any) (*plugin, *workload.Silence) {
		return nil, &workload.Silence{Reason: reason, Message: text.Excerpt(fmt.Sprintf(format, args...))}
	}
	var config clientcmdv1.ExecConfig
	if json.Unmarshal([]byte(encoded), &config) != nil || config.Command == "" || config.APIVersion == "" {
		return refuse("SecretInvalid", "the key exec of its Secret %s must be JSON with an apiVersion and a command", secret)
	}
	name := filepath.Base(config.Command)
	switch {
	case secret.Namespace != muster.SystemNamespace && secret.Namespace != kubefed.SystemNamespace:
		return refuse("ExecPluginNotAllowed", "only a Secret in %s can name an exec plugin", muster.SystemNamespace)
	case listed[name] == "":
		return refuse("ExecPluginNotAllowed", "its exec plugin %q is not listed; start the hub with --exec-plugin %[1]s", name)
	}
	request := clientauthv1.ExecCredential{TypeMeta: metav1.TypeMeta{APIVersion: config.APIVersion, Kind: "ExecCredential"}}
	if config.ProvideClusterInfo {
		request.Spec.Cluster = &clientauthv1.Cluster{Server: to.Host, CertificateAuthorityData: to.CAData, InsecureSkipTLSVerify: to.Insecure}
	}
	info, _ := json.Marshal(request) // API types always encode
	p := &plugin{path: listed[name], args: config.Args, env: []string{"KUBERNETES_EXEC_INFO=" + string(info)}}
	for _, variable := range config.Env {
		if loadsCode.MatchString(variable.Name) {
			return refuse("ExecPluginNotAllowed", "its exec plugin may not set %q; set that for the hub", variable.Name)
		}
		p.env = append(p.env, variable.Name+"="+variable.Value)
	}
	return p, nil
}

// plugin keeps one member's token, and runs the program when that is missing, refused or about to expire.
type plugin struct {
	path      string
	args, env []string

	mu      sync.Mutex
	token   string
	expires time.Time
	failure error
	ranAt   time.Time
	// running is closed when the present run ends, and nil while there is none.
	running chan struct{}
}

func (p *plugin) authenticate(next http.RoundTripper) http.RoundTripper {
	return bearer{next, func(request *http.Request) (*http.Response, error) {
		token, err := p.current(request.Context())
		if err != nil {
			return nil, member.CredentialError{Reason: "ExecPluginFailed", Message: "its exec plugin " + filepath.Base(p.path) + " " + err.Error()}
		}
		response, err := transport.NewBearerAuthRoundTripper(token, next).RoundTrip(request)
		if err == nil && response.StatusCode == http.StatusUnauthorized {
			p.refresh(request.Context())
		}
		return response, err
	}}
}

// current waits for the program only while there is no token that is still good.
func (p *plugin) current(ctx context.Context) (string, error) {
	token, left, _ := p.held()
	if token != "" && left > refreshAhead {
		return token, nil
	}
	running := p.refresh(ctx)
	if running != nil && (token == "" || left <= 0) {
		select {
		case <-running:
		case <-ctx.Done():
			return "", errors.New("does not answer in time")
		}
	}
	switch token, left, failure := p.held(); {
	case token != "" && left > 0:
		return token, nil
	case failure != nil:
		return "", failure
	}
	return "", errors.New("gives a token that has expired")
}

func (p *plugin) held() (token string, left time.Duration, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.token, time.Until(p.expires), p.failure
}

// refresh starts a run, unless there has just been one, and returns the channel of the one that is under way.
func (p *plugin) refresh(ctx context.Context) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running != nil || time.Since(p.ranAt) < pluginRest {
		return p.running
	}
	p.running = make(chan struct{})
	go func() {
		status, err := p.run(context.WithoutCancel(ctx))
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.failure, p.ranAt = err, time.Now(); err == nil {
			p.token, p.expires = status.Token, time.Now().Add(24*time.Hour)
			if status.ExpirationTimestamp != nil {
				p.expires = status.ExpirationTimestamp.Time
			}
		}
		close(p.running)
		p.running = nil
	}()
	return p.running
}

// run quotes nothing that the program prints, since that may be a credential.
func (p *plugin) run(ctx context.Context) (*clientauthv1.ExecCredentialStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, pluginTimeout)
	defer cancel()
	output := &boundedBuffer{}
	cmd := exec.CommandContext(ctx, p.path, p.args...) //nolint:gosec // the hub's own flags list it
	cmd.Env, cmd.Stdout, cmd.WaitDelay = slices.Concat(os.Environ(), p.env), output, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // a script's children hang too

	var answer clientauthv1.ExecCredential
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, errors.New("does not answer in time")
	case output.full:
		return nil, errors.New("prints too much to be an ExecCredential")
	case err != nil:
		return nil, fmt.Errorf("fails (%w); run it as the hub's user to see why", err)
	case json.Unmarshal(output.data.Bytes(), &answer) != nil || answer.Kind != "ExecCredential" || answer.Status == nil:
		return nil, errors.New("prints no ExecCredential")
	case !isBearerToken(answer.Status.Token):
		return nil, errors.New("gives no token, and the hub takes no client certificate")
	}
	return answer.Status, nil
}

type boundedBuffer struct {
	data bytes.Buffer
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = b.data.Len()+len(p) > longestOutput; b.full {
		return 0, io.ErrShortWrite
	}
	return b.data.Write(p)
}
