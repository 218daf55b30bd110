package lab

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"text/template"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
)

// serviceAddress is that of the Service `kubernetes`. The node answers on it itself, since there is no kube-proxy.
const serviceAddress = "10.96.0.1"

//go:embed config
var configs embed.FS

// subnets counts the clusters, each of which has the subnet 10.N.0.0/24.
var subnets atomic.Int32

// Cluster is a real cluster whose one node bears its name. It ends with the lab.
type Cluster struct {
	Name string
	// Config and Client reach the cluster as its admin.
	Config *rest.Config
	Client kubernetes.Interface
	// Kubeconfig has one context, which bears the cluster's name.
	Kubeconfig *clientcmdapi.Config

	dir string
	// subnet is the first three numbers of the addresses of the node and its pods.
	subnet string
	node   *os.Process
}

// Start returns when the cluster's node is ready, and has the images in these archives.
func Start(ctx context.Context, name string, archives ...string) (*Cluster, error) {
	c := &Cluster{Name: name, dir: filepath.Join(scratch, name), subnet: fmt.Sprintf("10.%d.0", subnets.Add(1))}
	if err := errors.Join(os.Mkdir(c.dir, 0o700), c.connect(), c.configure()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if err := c.launch(cancel); err != nil {
		return nil, err
	}
	var unready error
	err := wait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (bool, error) {
		unready = c.ready(ctx)
		return unready == nil, nil
	})
	if err != nil {
		log := tail(logPath(c.dir, "kubelet"))
		return nil, fmt.Errorf("starting %s: %w; its kubelet's log ends:\n%s", name, errors.Join(context.Cause(ctx), unready), log)
	}
	return c, c.Load(archives...)
}

func (c *Cluster) address() string { return c.subnet + ".1" }

// Gateway is the address at which the cluster's pods reach the lab.
func (c *Cluster) Gateway() string { return c.subnet + ".2" }

// connect makes the cluster's network namespace: a bridge for the node and its pods, with one port in the lab.
func (c *Cluster) connect() error {
	inside := "-n " + c.Name + " "
	return ip(
		"netns add "+c.Name,
		"link add "+c.Name+" type veth peer name lab netns "+c.Name,
		"address add "+c.Gateway()+"/24 dev "+c.Name,
		"link set "+c.Name+" up",
		inside+"link set lo up",
		inside+"address add "+serviceAddress+"/32 dev lo",
		// Without an address of its own, a bridge takes a port's, and changes it as pods come and go.
		inside+"link add pods address 02:00:00:00:00:01 type bridge",
		inside+"address add "+c.address()+"/24 dev pods",
		inside+"link set pods up",
		inside+"link set lab master pods up",
		inside+"route add default via "+c.Gateway(),
	)
}

// configure writes the files that the node's daemons read.
func (c *Cluster) configure() error {
	cert, key, err := certutil.GenerateSelfSignedCertKey(c.address(), []net.IP{net.ParseIP(serviceAddress)}, nil)
	if err != nil {
		return err
	}
	token := rand.Text()
	c.Kubeconfig = &clientcmdapi.Config{
		CurrentContext: c.Name,
		Contexts:       map[string]*clientcmdapi.Context{c.Name: {Cluster: c.Name, AuthInfo: c.Name}},
		Clusters:       map[string]*clientcmdapi.Cluster{c.Name: {Server: "https://" + c.address(), CertificateAuthorityData: cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{c.Name: {Token: token}},
	}
	if c.Config, err = clientcmd.NewDefaultClientConfig(*c.Kubeconfig, nil).ClientConfig(); err != nil {
		return err
	}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}

	write := func(name string, content []byte) error {
		return os.WriteFile(filepath.Join(c.dir, name), content, 0o600)
	}
	err = errors.Join(write("server.crt", cert), write("server.key", key))
	values := map[string]string{
		"Name": c.Name, "Dir": c.dir, "Subnet": c.subnet, "Address": c.address(), "ServiceAddress": serviceAddress,
		"Gateway": c.Gateway(), "Token": token, "PauseImage": pauseImage, "PluginDir": pluginDir,
	}
	for _, file := range template.Must(template.ParseFS(configs, "config/*")).Templates() {
		var text bytes.Buffer
		err = errors.Join(err, file.Execute(&text, values), write(file.Name(), text.Bytes()))
	}
	return errors.Join(err, clientcmd.WriteToFile(*c.Kubeconfig, filepath.Join(c.dir, "kubeconfig")))
}

// launch starts the node, and calls ended when it is gone.
func (c *Cluster) launch(ended func(error)) error {
	self, err := as("node")
	if err != nil {
		return err
	}
	// nsenter replaces itself with the node.
	node := exec.Command("nsenter", "--net=/run/netns/"+c.Name, self.Path, c.dir) //nolint:noctx // it ends with the lab
	node.Env, node.Stderr = self.Env, os.Stderr
	node.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Unshareflags: syscall.CLONE_NEWNS,
	}
	if err := node.Start(); err != nil {
		return err
	}
	c.node = node.Process
	go func() { ended(fmt.Errorf("the node ended: %w", node.Wait())) }()
	return nil
}

// ready fails until a pod could be created and scheduled.
func (c *Cluster) ready(ctx context.Context) error {
	core := c.Client.CoreV1()
	if _, err := core.ServiceAccounts(corev1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	node, err := core.Nodes().Get(ctx, c.Name, metav1.GetOptions{})
	if err == nil && len(node.Spec.Taints) > 0 {
		return fmt.Errorf("the node has the taint %s", node.Spec.Taints[0].Key)
	}
	return err
}

// Load gives the node the images in these archives.
func (c *Cluster) Load(archives ...string) error {
	for _, archive := range archives {
		if err := run("ctr", "--address", filepath.Join(c.dir, "containerd.sock"), "-n", "k8s.io", "images", "import", archive); err != nil {
			return err
		}
	}
	return nil
}

// LoseNode stops the kubelet for good. Its containers run on, as they would behind a broken link.
func (c *Cluster) LoseNode() error { return c.node.Signal(silenceKubelet) }
