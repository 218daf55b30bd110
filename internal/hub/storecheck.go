package hub

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
)

// etcd meets a damaged store by panicking, by repairing it in place, or by starting empty. These checks come first, and only read.

// checkStore refuses a data folder whose embedded store is damaged, or gone.
func (d *dataDir) checkStore() error {
	logs, db := datadir.ToWALDir(d.store()), datadir.ToBackendFileName(d.store())
	if !d.served && !wal.Exist(logs) {
		return nil
	}
	refuse := func(file string, err error) error {
		if errors.Is(err, os.ErrNotExist) {
			err = errors.New("it is missing")
		}
		return fmt.Errorf("cannot use %s: %w. Nothing was changed. Put it back, or move %s away and run `muster restore BACKUP --data-dir %s`",
			file, err, d.store(), d.path)
	}
	if _, err := os.Stat(d.store()); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s is missing, although a hub has run in this folder. Nothing was changed. Put it back, "+
			"run `muster restore BACKUP --data-dir %s`, or give --etcd-servers if the hub had them; a new hub needs an empty folder", d.store(), d.path)
	}
	applied, err := unlessPanic(func() (uint64, error) { return readDatabase(db) })
	if err != nil {
		return refuse(db, err)
	}
	files, _ := filepath.Glob(filepath.Join(logs, "*.wal"))
	if len(files) == 0 {
		return refuse(logs, os.ErrNotExist)
	}
	switch kept, err := unlessPanic(func() (span, error) { return readLog(logs) }); {
	case err != nil:
		return refuse(files[len(files)-1], fmt.Errorf("the log is damaged (%w)", err))
	case kept.last < applied:
		return refuse(files[len(files)-1], fmt.Errorf("the log is cut short: it ends at entry %d of at least %d", kept.last, applied))
	case applied < kept.first:
		return refuse(db, fmt.Errorf("it is older than its log: it ends at entry %d, and the log starts at %d", applied, kept.first))
	}
	return nil
}

func unlessPanic[T any](read func() (T, error)) (_ T, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // the database is mapped into memory
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
	}()
	return read()
}

// readDatabase reads every record, and returns the index of the last log entry that they reflect.
func readDatabase(path string) (applied uint64, err error) {
	file, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if file.Size() == 0 {
		return 0, errors.New("it is empty")
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return 0, fmt.Errorf("it is damaged (%w)", err)
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > file.Size() {
			return fmt.Errorf("it is cut short, to %d of %d bytes", file.Size(), tx.Size())
		}
		if meta := tx.Bucket(schema.Meta.Name()); meta != nil {
			if index := meta.Get(schema.MetaConsistentIndexKeyName); index != nil {
				applied = binary.BigEndian.Uint64(index)
			}
		}
		return tx.ForEach(readBucket)
	})
	return applied, err
}

func readBucket(name []byte, bucket *bbolt.Bucket) error {
	var previous []byte
	var record mvccpb.KeyValue
	return bucket.ForEach(func(key, value []byte) error {
		if bytes.Compare(key, previous) <= 0 || bytes.Equal(name, schema.Key.Name()) && proto.Unmarshal(value, &record) != nil {
			return errors.New("it is damaged (a record cannot be read)")
		}
		previous = key
		return nil
	})
}

// span is the indexes of the latest snapshot, and of the last entry after it.
type span struct{ first, last uint64 }

func readLog(folder string) (span, error) {
	snapshots, err := wal.ValidSnapshotEntries(zap.NewNop(), folder)
	if err != nil {
		return span{}, err
	}
	latest := &walpb.Snapshot{}
	if len(snapshots) > 0 {
		latest = snapshots[len(snapshots)-1]
	}
	log, err := wal.OpenForRead(zap.NewNop(), folder, latest)
	if err != nil {
		return span{}, err
	}
	defer log.Close()
	_, _, entries, err := log.ReadAll()
	return span{latest.GetIndex(), latest.GetIndex() + uint64(len(entries))}, err
}
