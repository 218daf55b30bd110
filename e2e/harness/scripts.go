package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"muster.dev/muster/internal/sandbox"
)

// RunShared runs the scripts in dir side by side. They must keep to their own namespace. vars are further NAME=VALUE variables.
func (f *Fleet) RunShared(t *testing.T, dir string, vars ...string) {
	t.Helper()
	testscript.Run(t, f.params(dir, false, vars))
}

// RunAlone runs the scripts in dir one at a time, and resets the fleet after each.
func (f *Fleet) RunAlone(t *testing.T, dir string, vars ...string) {
	t.Helper()
	params := f.params(dir, true, vars)
	params.Deadline, _ = t.Deadline()
	testscript.RunT(serial{t}, params)
}

// serial keeps testscript from running scripts in parallel.
type serial struct{ *testing.T }

func (serial) Parallel()     {}
func (serial) Verbose() bool { return testing.Verbose() }
func (s serial) Run(name string, run func(testscript.T)) {
	s.T.Run(name, func(t *testing.T) { run(serial{t}) })
}

// script is the state of one running script.
type script struct {
	fleet *Fleet
	alone bool
	// env names the variables that the harness has set.
	env []string
	// marks hold each cluster's writes as of `writes mark`.
	marks map[string]mark
}

type scriptKey struct{}

func (f *Fleet) params(dir string, alone bool, vars []string) testscript.Params {
	return testscript.Params{
		Dir:                dir,
		RequireUniqueNames: true,
		UpdateScripts:      os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			return (&script{fleet: f, alone: alone}).setUp(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"kubectl":      program("kubectl"),
			"muster":       program("muster"),
			"eventually":   command((*script).eventually),
			"consistently": command((*script).consistently),
			"expand":       command((*script).expand),
			"hub":          command((*script).hub),
			"member":       command((*script).member),
			"writes":       command((*script).writes),
		},
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func (s *script) setUp(env *testscript.Env) error {
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")), "-")
	namespace := "t-" + name[:min(len(name), 30)] + "-" + rand.String(4)
	hub, err := s.fleet.Config(sandbox.Hub)
	if err != nil {
		return err
	}
	home := filepath.Join(env.WorkDir, ".home")
	vars := map[string]string{
		"NS":         namespace,
		"HOME":       home,
		"KUBECONFIG": filepath.Join(home, "kubeconfig"),
		"PATH":       home + string(filepath.ListSeparator) + env.Getenv("PATH"),
		"FLEET_DIR":  s.fleet.Dir(),
		"HUB_DIR":    filepath.Dir(s.fleet.DirectKubeconfig(sandbox.Hub)),
		"HUB_ADDR":   strings.TrimPrefix(hub.Host, "https://"),

		"MUSTER_TESTDATA": os.Getenv("MUSTER_TESTDATA"),
	}
	for _, member := range s.fleet.Members() {
		vars[strings.ToUpper(member)+"_DIRECT"] = s.fleet.DirectKubeconfig(member)
	}
	for key, value := range vars {
		env.Setenv(key, value)
		s.env = append(s.env, key)
	}
	env.Values[scriptKey{}] = s
	env.Defer(func() {
		if err := s.tearDown(namespace); err != nil {
			env.T().Fatal("cleaning up: ", err)
		}
	})
	return errors.Join(
		s.writeKubeconfig(vars["KUBECONFIG"], namespace),
		os.Symlink(s.fleet.programs.muster, filepath.Join(home, "muster")),
		os.Symlink(s.fleet.programs.kubectl, filepath.Join(home, "kubectl")),
		s.createNamespace(namespace),
	)
}

func (s *script) writeKubeconfig(path, namespace string) error {
	config, err := clientcmd.LoadFromFile(s.fleet.Kubeconfig())
	if err != nil {
		return err
	}
	for _, context := range config.Contexts {
		context.Namespace = namespace
	}
	return clientcmd.WriteToFile(*config, path)
}

func (s *script) createNamespace(name string) error {
	client, err := s.fleet.Client(sandbox.Hub)
	if err != nil {
		return err
	}
	_, err = client.CoreV1().Namespaces().Create(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// tearDown starts the deletion of the script's namespace everywhere, and does not wait for it.
func (s *script) tearDown(namespace string) error {
	ctx := context.Background()
	if s.alone {
		if err := s.fleet.Reset(ctx); err != nil {
			return err
		}
	}
	for _, name := range s.fleet.clusters() {
		client, err := s.fleet.Client(name)
		if err != nil {
			return err
		}
		if err := client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// Client reaches the named cluster as its admin.
func (f *Fleet) Client(name string) (kubernetes.Interface, error) {
	config, err := f.Config(name)
	if err != nil {
		return nil, err
	}
	config.Timeout = patience
	return kubernetes.NewForConfig(config)
}
