package hub

import (
	"context"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
)

func TestThePipeCarriesThousandsOfRequestsAtOnce(t *testing.T) {
	store, err := startEmbedded(t.TempDir(), false, func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	defer store.stop()
	dial := grpc.WithContextDialer(store.dial)
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{"http://127.0.0.1:0"}, DialOptions: []grpc.DialOption{dial}, Logger: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	// Only a deadlock takes this long.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	value := strings.Repeat("x", 2<<10)
	var requests errgroup.Group
	for range 3000 {
		requests.Go(func() error {
			if _, err := client.Put(ctx, "key", value); err != nil {
				return err
			}
			_, err := client.Get(ctx, "key")
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		t.Fatal(err)
	}
}
