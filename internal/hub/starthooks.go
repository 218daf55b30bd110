package hub

import (
	"log/slog"

	genericserver "k8s.io/apiserver/pkg/server"
	flowcontrolrest "k8s.io/kubernetes/pkg/registry/flowcontrol/rest"
	rbacrest "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingrest "k8s.io/kubernetes/pkg/registry/scheduling/rest"
)

const serviceRepairHook = "start-service-ip-repair-controllers"

// withoutDeadline wraps the start-up hooks that end the process when they take 30 or 60 s, as they do on a starved machine.
func withoutDeadline(name string, hook genericserver.PostStartHookFunc) genericserver.PostStartHookFunc {
	switch name {
	case serviceRepairHook:
		return func(ctx genericserver.PostStartHookContext) error {
			if err := hook(ctx); err != nil {
				slog.Debug("the first check of Services' addresses is late, and goes on", "error", err)
			}
			return nil
		}
	case rbacrest.PostStartHookName, schedulingrest.PostStartHookName, flowcontrolrest.PostStartHookName:
		return func(ctx genericserver.PostStartHookContext) error {
			for err := hook(ctx); err != nil && ctx.Err() == nil; err = hook(ctx) {
				slog.Warn("a step of the start is late; trying again", "step", name, "error", err)
			}
			return nil
		}
	}
	return hook
}
