package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A sandbox keeps to three names in its folder, which may hold other things too:
//
//	kubeconfig           a context for each cluster
//	muster-sandbox.lock  held while the sandbox runs
//	muster-sandbox/NAME  each cluster's data and log, emptied at each start
const stateDir = "muster-sandbox"

func kubeconfigPath(dir string) string   { return filepath.Join(dir, "kubeconfig") }
func lockPath(dir string) string         { return filepath.Join(dir, stateDir+".lock") }
func clusterDir(dir, name string) string { return filepath.Join(dir, stateDir, name) }
func logPath(dir, name string) string    { return filepath.Join(clusterDir(dir, name), "log") }

// claimFolder locks dir and clears away what an earlier sandbox left there.
func claimFolder(dir string) (*fileutil.LockedFile, error) {
	if fileutil.Exist(kubeconfigPath(dir)) && !fileutil.Exist(lockPath(dir)) {
		return nil, fmt.Errorf("%s is not a sandbox's and would be overwritten; choose another folder with --dir", kubeconfigPath(dir))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the sandbox's folder: %w", err)
	}
	lock, err := fileutil.TryLockFile(lockPath(dir), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return nil, fmt.Errorf("another demo is running in %s; stop it, or choose another folder with --dir", dir)
	} else if err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, stateDir)), os.RemoveAll(kubeconfigPath(dir))); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// runningMember finds a member of the sandbox that runs in dir.
func runningMember(dir, name string) (Member, error) {
	lock, err := fileutil.TryLockFile(lockPath(dir), os.O_WRONLY, 0o600)
	if err == nil {
		_ = lock.Close()
	}
	if !errors.Is(err, fileutil.ErrLocked) {
		return Member{}, fmt.Errorf("no demo is running in %s; start one with 'muster demo', or name its folder with --dir", dir)
	}
	entries, err := os.ReadDir(filepath.Join(dir, stateDir))
	if err != nil {
		return Member{}, err
	}
	var names []string
	for _, entry := range entries {
		if entry.Name() != Hub {
			names = append(names, entry.Name())
		}
	}
	if !slices.Contains(names, name) {
		return Member{}, fmt.Errorf("the demo has no member %q; it has %s", name, strings.Join(names, ", "))
	}
	return ReadMember(clusterDir(dir, name))
}

// writeKubeconfig merges the clusters' own kubeconfigs, with each member at the address of its link.
func writeKubeconfig(dir string, children []*child) error {
	merged := clientcmdapi.NewConfig()
	merged.CurrentContext = Hub
	for _, c := range children {
		own, err := clientcmd.LoadFromFile(adminKubeconfig(c.dir))
		if err != nil {
			return err
		}
		own.Clusters[c.name].Server = "https://" + c.address
		merged.Clusters[c.name], merged.AuthInfos[c.name], merged.Contexts[c.name] = own.Clusters[c.name], own.AuthInfos[c.name], own.Contexts[c.name]
	}
	draft := filepath.Join(clusterDir(dir, Hub), "merged.kubeconfig")
	if err := clientcmd.WriteToFile(*merged, draft); err != nil {
		return err
	}
	return os.Rename(draft, kubeconfigPath(dir))
}

// adminKubeconfig is where a cluster writes its kubeconfig. This package leaves the server itself unimported, and so builds quickly.
func adminKubeconfig(dir string) string { return filepath.Join(dir, "admin.kubeconfig") }
