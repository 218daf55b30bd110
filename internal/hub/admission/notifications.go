package admission

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/notify"
)

func checkNotificationPolicy(_ context.Context, _ Request, object *muster.NotificationPolicy) ([]string, error) {
	p := notify.NewPolicy(object)
	return p.Warnings, p.Invalid.ToAggregate()
}

// checkNotificationReceiver keeps a user from having the hub use an address and a token that they may not see.
func checkNotificationReceiver(ctx context.Context, request Request, receiver *muster.NotificationReceiver) ([]string, error) {
	return nil, request.Require(ctx, "get", corev1.Resource("secrets"), muster.SystemNamespace, receiver.Spec.SecretRef.Name, "defining a receiver")
}
