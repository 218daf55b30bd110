package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/hub/backup"
)

// restoreStage is how far a restore has come.
type restoreStage string

const (
	loading restoreStage = "loading"
	loaded  restoreStage = "loaded"
)

const (
	// restoreWriters are many, because etcd syncs the writes that are in flight together.
	restoreWriters = 64
	// maxRevisionBump is the most revisions that an external etcd is raised by, one write each.
	maxRevisionBump = 2_000_000
)

// RestoreOptions say where a backup is to go. That place must hold no hub.
type RestoreOptions struct {
	DataDir  string
	Storage  Storage
	Progress func(string)
}

// restorer is one run of Restore, over a backup that has been verified.
type restorer struct {
	RestoreOptions
	backup.Summary
	file io.ReadSeeker
	dir  *dataDir
}

// Restore makes a hub's store and keys from a backup. The hub will start with delivery suspended.
func Restore(ctx context.Context, path string, opts RestoreOptions) (backup.Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return backup.Summary{}, err
	}
	defer file.Close()
	r := &restorer{RestoreOptions: opts, file: file}
	if r.Summary, err = backup.Verify(file); err != nil {
		return r.Summary, fmt.Errorf("nothing was restored from %s: %w", path, err)
	}
	if r.dir, err = openDataDir(opts.DataDir); err != nil {
		return r.Summary, explainFullDisk(err)
	}
	defer r.dir.close()
	if err := r.checkFolders(); err != nil {
		return r.Summary, err
	}
	r.Progress(fmt.Sprintf("%s is whole: %d objects as of %s", path, r.Objects, r.Taken.Format(time.RFC3339)))
	if opts.Storage.External() {
		err = r.intoExternal(ctx)
	} else {
		err = r.intoEmbedded(ctx)
	}
	if err == nil {
		err = errors.Join(r.dir.writeFormat(), r.dir.giveToOwner())
	}
	return r.Summary, explainFullDisk(err)
}

func (r *restorer) keyPath(name string) string { return filepath.Join(r.Storage.pki(r.dir), name) }

func (r *restorer) checkFolders() error {
	if fileutil.Exist(r.dir.store()) {
		return fmt.Errorf("%s holds a hub already; move it away, or choose another folder with --data-dir", r.dir.path)
	}
	for _, name := range keyFiles {
		if r.Keys[name] == nil {
			return fmt.Errorf("the backup lacks %s", name)
		}
		if present, err := os.ReadFile(r.keyPath(name)); err == nil && !bytes.Equal(present, r.Keys[name]) {
			return fmt.Errorf("%s is not the backup's, and would be overwritten; move its folder away, or choose another", r.keyPath(name))
		}
	}
	return r.Storage.check(r.dir)
}

func (r *restorer) writeKeys() error {
	err := os.MkdirAll(r.Storage.pki(r.dir), 0o700)
	for _, name := range keyFiles {
		if err == nil && !fileutil.Exist(r.keyPath(name)) {
			err = writeFile(r.keyPath(name), r.Keys[name])
		}
	}
	return err
}

// revisionAfter returns a revision that the lost hub cannot have reached if it took perSecond writes since the backup, and margin more.
// A client that watched from a future revision would get no events until the store reached it.
func (r *restorer) revisionAfter(margin, perSecond int64) int64 {
	return r.Revision + margin + perSecond*int64(max(time.Since(r.Taken), 0)/time.Second)
}

func (r *restorer) safeRevision() int64 { return r.revisionAfter(1e9, 1e5) }

// intoEmbedded builds the store beside its place, and moves it there when it is complete.
func (r *restorer) intoEmbedded(ctx context.Context) error {
	draft := r.dir.store() + ".restoring"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	stopsAsAsked := func(error) {}
	empty, err := startEmbedded(draft, true, stopsAsAsked)
	if err != nil {
		return err
	}
	empty.skipTo(r.safeRevision())
	empty.stop()

	store, err := r.Storage.open(ctx, draft, true, stopsAsAsked)
	if err != nil {
		return err
	}
	err = r.load(ctx, store)
	store.close()
	if err != nil {
		return err
	}
	return os.Rename(draft, r.dir.store())
}

func (r *restorer) intoExternal(ctx context.Context) error {
	store, err := r.Storage.open(ctx, "", true, nil)
	if err != nil {
		return err
	}
	defer store.close()
	held, err := store.count(ctx, "")
	if err := errors.Join(err, store.readRecord(ctx)); err != nil {
		return err
	}
	if held > 0 && store.record.Restore != loading {
		return fmt.Errorf("etcd holds %d keys under %s already; choose another --etcd-prefix, or an empty etcd", held, store.prefix)
	}
	return r.load(ctx, store)
}

// load fills a store that is empty, or that an interrupted restore has left.
func (r *restorer) load(ctx context.Context, store *store) error {
	revision, err := store.revision(ctx)
	if err != nil {
		return err
	}
	bump := r.revisionAfter(5000, 100) - revision
	if bump > maxRevisionBump {
		return fmt.Errorf("etcd is at revision %d, so the hub's resource versions would go backwards; "+
			"start etcd from a snapshot of itself, made with `etcdutl snapshot restore --mark-compacted --bump-revision %d`", revision, r.safeRevision())
	}
	if err := store.setRestoreStage(ctx, loading); err != nil {
		return err
	}
	if bump > 0 {
		r.Progress(fmt.Sprintf("raising etcd's revision by %d, past the backup's", bump))
	}
	if err := errors.Join(store.bumpRevision(ctx, bump), store.clear(ctx)); err != nil {
		return err
	}
	if err := r.putObjects(ctx, store); err != nil {
		return fmt.Errorf("writing to the store: %w", err)
	}
	if err := r.writeKeys(); err != nil {
		return err
	}
	return store.setRestoreStage(ctx, loaded)
}

func (r *restorer) putObjects(ctx context.Context, store *store) error {
	if _, err := r.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(restoreWriters)
	var written atomic.Int64
	_, err := backup.Read(r.file, func(key string, value []byte) error {
		writers.Go(func() error {
			_, err := store.client.Put(ctx, store.prefix+key, string(value))
			if n := written.Add(1); n%20_000 == 0 {
				r.Progress(fmt.Sprintf("%d of %d objects", n, r.Objects))
			}
			return err
		})
		return ctx.Err()
	})
	return errors.Join(writers.Wait(), err)
}

func (s *store) setRestoreStage(ctx context.Context, stage restoreStage) error {
	written, err := s.writeRecord(ctx, record{Restore: stage})
	if err == nil && !written {
		return errors.New("a hub or another restore is using this store; stop it first")
	}
	return err
}

// bumpRevision moves the revision on by that many writes, which is the only way that etcd's API offers.
func (s *store) bumpRevision(ctx context.Context, by int64) error {
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(restoreWriters)
	for ; by > 0 && ctx.Err() == nil; by-- {
		writers.Go(func() error {
			_, err := s.client.Put(ctx, s.prefix+"muster/filler", "")
			return err
		})
	}
	return writers.Wait()
}

// clear deletes everything but the record.
func (s *store) clear(ctx context.Context) error {
	_, err := s.client.Txn(ctx).Then(
		clientv3.OpDelete(s.prefix, clientv3.WithRange(s.prefix+recordKey)),
		clientv3.OpDelete(s.prefix+recordKey+"\x00", clientv3.WithRange(clientv3.GetPrefixRangeEnd(s.prefix))),
	).Commit()
	return err
}

// suspendIfRestored stops delivery at the first start after a restore. Every replica does so before its engine starts.
func (s *Server) suspendIfRestored(ctx context.Context) error {
	if s.store.record.Restore != loaded {
		return nil
	}
	clients, err := hubcache.Dial(s.Config())
	if err == nil {
		err = clients.Suspend(ctx, true)
	}
	if err != nil {
		return fmt.Errorf("suspending the restored hub: %w", err)
	}
	_, err = s.store.writeRecord(ctx, record{Key: s.store.record.Key})
	return err
}
