package hub

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericserver "k8s.io/apiserver/pkg/server"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/hub/backup"
	"muster.dev/muster/internal/version"
)

const backupPage = 200

// allowLongBackups frees a backup from the minute that other requests get.
func allowLongBackups(config *genericserver.Config) {
	others := config.LongRunningFunc
	config.LongRunningFunc = func(r *http.Request, info *request.RequestInfo) bool {
		return info.Path == backup.Path || others(r, info)
	}
}

func (s *Server) backupHandler(rights authorizer.Authorizer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The right to the path is not enough: monitoring roles are often given every path.
		user, _ := request.UserFrom(r.Context())
		everything := authorizer.AttributesRecord{User: user, Verb: "*", APIGroup: "*", Resource: "*", ResourceRequest: true}
		if decision, _, _ := rights.Authorize(r.Context(), everything); decision != authorizer.DecisionAllow {
			http.Error(w, "only a cluster-admin may take a backup", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/gzip")
		if err := s.writeBackup(r.Context(), w); err != nil {
			// What was sent lacks its checksum, which is how the client learns.
			slog.Error("a backup failed", "user", user.GetName(), "error", err)
			return
		}
		slog.Info("gave out a backup", "user", user.GetName())
	}
}

// writeBackup writes the keys, and the objects as they were at one revision.
func (s *Server) writeBackup(ctx context.Context, out io.Writer) error {
	files, err := s.keys.files()
	if err != nil {
		return err
	}
	revision, err := s.store.revision(ctx)
	if err != nil {
		return err
	}
	archive, err := backup.NewWriter(out, backup.Header{Taken: time.Now().UTC(), Revision: revision, Version: version.Get().Version}, files)
	if err != nil {
		return err
	}
	end := clientv3.GetPrefixRangeEnd(s.store.prefix)
	for from := s.store.prefix; ; {
		page, err := s.store.client.Get(ctx, from, clientv3.WithRange(end), clientv3.WithRev(revision), clientv3.WithLimit(backupPage))
		if err != nil {
			return err
		}
		for _, kv := range page.Kvs {
			from = string(kv.Key) + "\x00"
			// What expires by itself, Events and the engine's lease, says nothing of the hub that is restored.
			key := strings.TrimPrefix(string(kv.Key), s.store.prefix)
			if kv.Lease != 0 || key == recordKey || key == "leases/"+muster.SystemNamespace+"/"+muster.EngineLease {
				continue
			}
			if err := archive.Add(key, kv.Value); err != nil {
				return err
			}
		}
		if !page.More {
			return archive.Close()
		}
	}
}

func (s *store) revision(ctx context.Context) (int64, error) {
	answer, err := s.client.Get(ctx, s.prefix+recordKey)
	if err != nil {
		return 0, err
	}
	return answer.Header.Revision, nil
}
