package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// Path is where a hub serves its backup.
const Path = "/muster/backup"

// Fetch copies a backup of a running hub to out, and verifies it on the way.
func Fetch(ctx context.Context, hub *rest.Config, out io.Writer) (Summary, error) {
	transport, err := rest.HTTPClientFor(hub) // discovery's own would time out
	if err != nil {
		return Summary{}, err
	}
	client, err := discovery.NewDiscoveryClientForConfigAndClient(hub, transport)
	if err != nil {
		return Summary{}, err
	}
	stream, err := client.RESTClient().Get().AbsPath(Path).Stream(ctx)
	switch {
	case apierrors.IsNotFound(err):
		return Summary{}, fmt.Errorf("%s is not a hub that `muster serve` runs; choose one with --context or --kubeconfig", hub.Host)
	case apierrors.IsForbidden(err):
		return Summary{}, errors.New("a backup holds every key and Secret of the hub, so only a cluster-admin may take one")
	case err != nil:
		return Summary{}, fmt.Errorf("asking the hub for a backup: %w", err)
	}
	defer stream.Close()
	summary, err := Verify(io.TeeReader(stream, out))
	if err != nil {
		return summary, fmt.Errorf("copying the backup: %w", err)
	}
	return summary, nil
}

// Save fetches a backup into a private file, which is either whole or as it was before.
func Save(ctx context.Context, hub *rest.Config, path string) (Summary, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Summary{}, fmt.Errorf("%s is not a regular file; name one, or - for standard output", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return Summary{}, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	summary, err := Fetch(ctx, hub, draft)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return summary, err
	}
	return summary, os.Rename(draft.Name(), path)
}
