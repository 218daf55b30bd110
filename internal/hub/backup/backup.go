// Package backup is the format of a hub's backup, and the client that fetches one.
//
// A backup is a gzipped tar of, in this order:
//
//	backup.json  a Header
//	pki/NAME     each key file
//	store/KEY    each stored object, as the API server encoded and encrypted it
//	sha256       a digest of the name, size and content of every entry before it
package backup

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"time"
)

const (
	format = 1

	headerEntry   = "backup.json"
	keysFolder    = "pki/"
	objectsFolder = "store/"
	digestEntry   = "sha256"

	// largestEntry is ten times what etcd stores under one key.
	largestEntry = 16 << 20
)

// Header says what a backup is of.
type Header struct {
	Format int       `json:"format"`
	Taken  time.Time `json:"taken"`
	// Revision is the store's, and so the highest resource version in the backup.
	Revision int64 `json:"revision"`
	// Version is that of the muster that wrote it.
	Version string `json:"version"`
}

// Summary is all of a backup but its objects, which it counts.
type Summary struct {
	Header
	// Keys are the key files, by name.
	Keys    map[string][]byte
	Objects int
}

// Writer writes a backup.
type Writer struct {
	gzip   *gzip.Writer
	tar    *tar.Writer
	digest digest
	taken  time.Time
}

// NewWriter starts a backup with its header and the key files.
func NewWriter(out io.Writer, header Header, keys map[string][]byte) (*Writer, error) {
	w := &Writer{gzip: gzip.NewWriter(out), digest: digest{sha256.New()}, taken: header.Taken}
	w.tar = tar.NewWriter(w.gzip)
	header.Format = format
	encoded, err := json.Marshal(header)
	if err == nil {
		err = w.add(headerEntry, encoded)
	}
	for name, content := range keys {
		err = errors.Join(err, w.add(keysFolder+name, content))
	}
	return w, err
}

// Add writes one stored object.
func (w *Writer) Add(key string, value []byte) error { return w.add(objectsFolder+key, value) }

// Close completes the backup. Without it Read refuses what was written.
func (w *Writer) Close() error {
	return errors.Join(w.add(digestEntry, []byte(w.digest.String())), w.tar.Close(), w.gzip.Close())
}

func (w *Writer) add(name string, content []byte) error {
	w.digest.add(name, content)
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o600, ModTime: w.taken}); err != nil {
		return err
	}
	_, err := w.tar.Write(content)
	return err
}

type digest struct{ hash.Hash }

func (d digest) add(name string, content []byte) {
	_, _ = fmt.Fprintf(d, "%q %d\n%s", name, len(content), content) // a hash takes anything
}

func (d digest) String() string { return hex.EncodeToString(d.Sum(nil)) + "\n" }

// Verify reads a backup to its end, and fails unless it is whole.
func Verify(in io.Reader) (Summary, error) {
	return Read(in, func(string, []byte) error { return nil })
}

// Read passes each stored object to visit. Damage may show only after the last, so Verify first.
func Read(in io.Reader, visit func(key string, value []byte) error) (Summary, error) {
	summary := Summary{Keys: map[string][]byte{}}
	r, err := open(in, &summary.Header)
	for err == nil {
		var name string
		var content []byte
		wanted := r.digest.String()
		if name, content, err = r.next(); err != nil {
			return summary, damaged(err)
		}
		if key, ok := strings.CutPrefix(name, objectsFolder); ok {
			summary.Objects++
			err = visit(key, content)
		} else if file, ok := strings.CutPrefix(name, keysFolder); ok {
			summary.Keys[file] = content
		} else if name == digestEntry && string(content) == wanted {
			// gzip checks its own length and sum at the very end.
			_, err := io.Copy(io.Discard, io.LimitReader(r.gzip, largestEntry))
			return summary, damaged(err)
		} else {
			err = damaged(errors.New("its checksum does not match"))
		}
	}
	return summary, err
}

type reader struct {
	gzip   *gzip.Reader
	tar    *tar.Reader
	digest digest
}

var errNoBackup = errors.New("it is not a backup that `muster backup` wrote")

func open(in io.Reader, header *Header) (*reader, error) {
	unzipped, err := gzip.NewReader(in)
	if errors.Is(err, gzip.ErrHeader) {
		return nil, errNoBackup
	} else if err != nil {
		return nil, damaged(err)
	}
	r := &reader{gzip: unzipped, tar: tar.NewReader(unzipped), digest: digest{sha256.New()}}
	switch name, content, err := r.next(); {
	case err != nil && !errors.Is(err, tar.ErrHeader):
		return nil, damaged(err)
	case name != headerEntry || json.Unmarshal(content, header) != nil:
		return nil, errNoBackup
	case header.Format > format:
		return nil, fmt.Errorf("it has format %d, and this muster reads up to %d; use a newer muster", header.Format, format)
	}
	return r, nil
}

func (r *reader) next() (name string, content []byte, err error) {
	entry, err := r.tar.Next()
	if err != nil {
		return "", nil, err
	}
	if entry.Size > largestEntry {
		return "", nil, fmt.Errorf("an entry has %d bytes, and the limit is %d MiB", entry.Size, largestEntry>>20)
	}
	content, err = io.ReadAll(r.tar)
	r.digest.add(entry.Name, content)
	return entry.Name, content, err
}

func damaged(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is truncated")
	}
	return fmt.Errorf("it cannot be read whole: %w", err)
}
