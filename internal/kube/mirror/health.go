package mirror

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Health says how far a mirror can be trusted.
type Health struct {
	// Synced is true once the first list has ended.
	Synced bool
	// HeardAt is when the server last proved that the mirror is current, or else when the mirror started.
	HeardAt time.Time
	// Err is set from a failed list or watch until the next proof.
	Err error
	// Hung is true from when a watch hangs or withholds a change until one shows life, or Confirm has succeeded. A list does not end it.
	Hung bool
}

// Health returns the health of the mirror's least healthy reflector.
func (m *Mirror[T]) Health() Health {
	m.mu.RLock()
	defer m.mu.RUnlock()
	health := Health{Synced: true, HeardAt: time.Now()}
	for _, namespace := range m.options.Namespaces {
		reflector := m.reflectors[namespace]
		health.Synced = health.Synced && reflector.synced
		if reflector.heardAt.Before(health.HeardAt) {
			health.HeardAt = reflector.heardAt
		}
		health.Hung = health.Hung || reflector.hung
		if health.Err == nil {
			health.Err = reflector.err
		}
	}
	return health
}

// Synced reports whether the first list has ended.
func (m *Mirror[T]) Synced() bool {
	select {
	case <-m.synced:
		return true
	default:
		return false
	}
}

// Wait returns when the first list has ended, or with the reason why it has not within a minute of the last progress.
func (m *Mirror[T]) Wait(ctx context.Context) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-m.synced:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if health := m.Health(); apierrors.IsForbidden(health.Err) || health.Err != nil && time.Since(health.HeardAt) > pageTimeout {
				return fmt.Errorf("list %s: %w", m.options.Resource.GroupResource(), health.Err)
			}
		}
	}
}

func (m *Mirror[T]) heard(reflector *reflector, how arrival) {
	m.mu.Lock()
	changed := !reflector.synced || reflector.err != nil
	reflector.synced, reflector.heardAt, reflector.err = true, time.Now(), nil
	reflector.delivered, reflector.hung = reflector.version, reflector.hung && how == listed
	if changed && !m.Synced() && m.allSynced() {
		close(m.synced)
	}
	m.mu.Unlock()
	if changed && m.options.HealthChanged != nil {
		m.options.HealthChanged()
	}
}

func (m *Mirror[T]) allSynced() bool {
	for _, reflector := range m.reflectors {
		if !reflector.synced {
			return false
		}
	}
	return true
}

func (m *Mirror[T]) failed(reflector *reflector, err error) {
	m.mu.Lock()
	changed := reflector.err == nil
	reflector.err, reflector.hung = err, reflector.hung || errors.Is(err, ErrHung)
	m.mu.Unlock()
	if changed && m.options.HealthChanged != nil {
		m.options.HealthChanged()
	}
}
