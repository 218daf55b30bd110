package engine

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func TestTermEndsBeforeTheLeaseLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ended atomic.Bool
		lock := fence(nil, func() { ended.Store(true) })
		renew := func(takes time.Duration, err error) {
			record := resourcelock.LeaderElectionRecord{RenewTime: metav1.Now()}
			time.Sleep(takes)
			_ = lock.renewed(record, err)
		}
		time.Sleep(time.Hour)
		for range 10 {
			renew(renewDeadline/3, nil)
		}
		if ended.Load() {
			t.Fatal("the term ended before it began, or while it was being renewed")
		}
		renew(renewDeadline/3, errors.New("conflict"))
		time.Sleep(renewDeadline/3 + time.Millisecond)
		if !ended.Load() {
			t.Error("the term outlasts the deadline after its last renewal was sent")
		}
	})
}
