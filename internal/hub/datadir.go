package hub

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/pkg/v3/ioutil"
)

// dataFormat numbers the layout of a data folder:
//
//	format            this number
//	lock              held while a server runs
//	pki/              the serving certificate and, unless Storage.PKIDir has them, the CA and the keys
//	etcd/             the embedded store, with Secrets encrypted
//	admin.kubeconfig  written when the server is ready
const dataFormat = 1

// KubeconfigPath is where the server that holds dataDir writes the admin's kubeconfig.
func KubeconfigPath(dataDir string) string { return filepath.Join(dataDir, "admin.kubeconfig") }

// dataDir is a data folder that this process holds.
type dataDir struct {
	path string
	lock *fileutil.LockedFile
	// served is true if a server has run here. Keys that were put here for a first start do not make it so.
	served bool
}

func openDataDir(path string) (*dataDir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	lock, err := fileutil.TryLockFile(filepath.Join(path, "lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	switch {
	case errors.Is(err, fileutil.ErrLocked):
		return nil, fmt.Errorf("another hub holds the data folder %s; stop it, or choose another folder with --data-dir", path)
	case err != nil:
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	}
	dir := &dataDir{path: path, lock: lock}
	if err := dir.checkFormat(); err != nil {
		dir.close()
		return nil, err
	}
	return dir, nil
}

func (d *dataDir) checkFormat() error {
	file := d.format()
	text, err := os.ReadFile(file)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	d.served = fileutil.Exist(d.servingCert()) || fileutil.Exist(KubeconfigPath(d.path))
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case err != nil || format < 1:
		return fmt.Errorf("%s holds no format number, so this is not a hub's data folder; choose another with --data-dir", file)
	case format > dataFormat:
		return fmt.Errorf("the data folder %s has format %d, and this muster reads up to %d; use a newer muster", d.path, format, dataFormat)
	}
	return nil
}

// writeFormat comes once there is a store.
func (d *dataDir) writeFormat() error {
	_, err := readOrCreate(d.format(), func() ([]byte, error) { return fmt.Appendln(nil, dataFormat), nil })
	return err
}

func (d *dataDir) format() string      { return filepath.Join(d.path, "format") }
func (d *dataDir) pki() string         { return filepath.Join(d.path, "pki") }
func (d *dataDir) store() string       { return filepath.Join(d.path, "etcd") }
func (d *dataDir) servingCert() string { return filepath.Join(d.pki(), "serving.crt") }
func (d *dataDir) servingKey() string  { return filepath.Join(d.pki(), "serving.key") }
func (d *dataDir) close()              { _ = d.lock.Close() }

func readOrCreate(path string, create func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, os.ErrNotExist) {
		return data, err
	}
	if data, err = create(); err != nil {
		return nil, err
	}
	return data, writeFile(path, data)
}

// writeFile replaces path with a private file, so that a crash leaves the old content or the new.
func writeFile(path string, data []byte) error {
	draft := path + ".new"
	if err := ioutil.WriteAndSyncFile(draft, data, 0o600); err != nil {
		_ = os.Remove(draft)
		return err
	}
	return os.Rename(draft, path)
}

// giveToOwner hands what root has put in the folder to the folder's owner, who is to run the hub.
func (d *dataDir) giveToOwner() error {
	root, err := os.OpenRoot(d.path)
	if err != nil {
		return err
	}
	defer root.Close()
	folder, err := root.Stat(".")
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	owner := folder.Sys().(*syscall.Stat_t)
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || owner.Uid == 0 {
			return err
		}
		return root.Lchown(name, int(owner.Uid), int(owner.Gid))
	})
}
