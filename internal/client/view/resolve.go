package view

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
)

// ErrIsHub is for a context that the user did not name, and that leads to a hub, whose objects are no copies.
var ErrIsHub = errors.New("is a muster hub, and is left out")

// Resolve finds the type that a user means, as kubectl does.
func (h Hub) Resolve(ctx context.Context, typeName string) (*meta.RESTMapping, error) {
	s, err := newSession(h.Config, h.Timeout)
	if err != nil {
		return nil, err
	}
	return s.resolve(ctx, typeName)
}

// Resolve is Hub.Resolve for one of the contexts. Unlike a snapshot, it waits for no other.
func (c Contexts) Resolve(ctx context.Context, name, typeName string) (*meta.RESTMapping, error) {
	w := &contextWatch{Contexts: c, name: name}
	if err := w.connect(); err != nil {
		return nil, err
	}
	short, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	if _, err := w.discovery.ServerVersionWithContext(short); err != nil {
		return nil, err
	}
	if !c.Chosen && w.isHub(short) {
		return nil, ErrIsHub
	}
	return w.resolve(ctx, typeName)
}
