package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// recordKey holds a record. No API group is named without a dot but the built-in ones.
const recordKey = "muster/store"

// record is what a store says about itself.
type record struct {
	Format int `json:"format"`
	// Key is the fingerprint of the key that Secrets are encrypted with.
	Key string `json:"key,omitempty"`
	// Restore is empty once a restored hub has been suspended.
	Restore restoreStage `json:"restore,omitempty"`

	revision int64
}

func (s *store) readRecord(ctx context.Context) error {
	answer, err := s.client.Get(ctx, s.prefix+recordKey)
	if s.record = (record{}); err != nil || len(answer.Kvs) == 0 {
		return err
	}
	s.record.revision = answer.Kvs[0].ModRevision
	return json.Unmarshal(answer.Kvs[0].Value, &s.record)
}

// writeRecord reports false if another process has changed the record since it was read.
func (s *store) writeRecord(ctx context.Context, next record) (bool, error) {
	next.Format = dataFormat
	encoded, err := json.Marshal(next)
	if err != nil {
		return false, err
	}
	key := s.prefix + recordKey
	answer, err := s.client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(key), "=", s.record.revision)).Then(clientv3.OpPut(key, string(encoded))).Commit()
	if err != nil || !answer.Succeeded {
		return false, err
	}
	s.record, s.record.revision = next, answer.Header.Revision
	return true, nil
}

// checkFormatAndKey refuses a store that this server would misread, or write to with a key that other replicas lack.
func (s *store) checkFormatAndKey(ctx context.Context, keys *keys) error {
	prints, err := keys.fingerprints()
	if err != nil {
		return err
	}
	for {
		if err := s.readRecord(ctx); err != nil {
			return fmt.Errorf("reading the store: %w", err)
		}
		next := s.record
		switch {
		case next.Format > dataFormat:
			return fmt.Errorf("the store has format %d, and this muster reads up to %d; use a newer muster", next.Format, dataFormat)
		case next.Restore == loading:
			return errors.New("a restore into this store is under way or was interrupted; wait for it, or run `muster restore` again")
		case next.Key != "" && !slices.Contains(prints, next.Key):
			return fmt.Errorf("%s lacks the key that the stored Secrets are encrypted with; give every replica the same --pki-dir", keys.path(encryptionFile))
		case len(prints) == 0 || next.Key == prints[0]:
			return nil
		}
		next.Key = prints[0]
		if written, err := s.writeRecord(ctx, next); written || err != nil {
			return err
		}
	}
}
