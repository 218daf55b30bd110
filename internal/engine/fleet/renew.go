package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"k8s.io/client-go/util/retry"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/metrics"
	"muster.dev/muster/internal/kube/token"
)

const (
	renewalTimeout = 15 * time.Second
	renewalRetry   = 20 * time.Second
)

// renewal is the last try at replacing one token.
type renewal struct {
	of      string
	triedAt time.Time
	// failure is that of the last try that has ended.
	failure string
	ended   bool
}

// renewIfDue starts a renewal, and does not wait: the member may be slow.
func (f *Fleet) renewIfDue(ctx context.Context, m *Member, c *connection) {
	if c.token.Load() == nil || !m.Status.Ready || !c.Credential.Renewal.Due(time.Now()) {
		return
	}
	try := renewal{of: c.Credential.Token, triedAt: time.Now()}
	if last := c.renewal.Load(); last != nil && last.of == try.of {
		if time.Since(last.triedAt) < renewalRetry {
			return
		}
		try.failure, try.ended = last.failure, last.ended
	}
	c.renewal.Store(new(try))
	go func(to route) {
		before := try.failure
		try.failure, try.ended = "", true
		if err := f.renew(ctx, to, c.config); ctx.Err() != nil {
			return
		} else if err != nil {
			try.failure = text.Excerpt(err.Error())
		}
		if try.failure != "" && before == "" {
			slog.Warn("cannot renew a member's token; trying again", "cluster", m.Name, "error", try.failure)
		}
		c.renewal.Store(&try)
		f.queue.Add(m.Name)
	}(c.route)
}

func (f *Fleet) renew(ctx context.Context, to route, config *rest.Config) error {
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	holder, _ := token.Read(to.Credential.Token)
	if holder.Account.Name == "" {
		return fmt.Errorf("its Secret has the annotation %s, but no token of a service account that expires", muster.TokenLifetimeAnnotation)
	}
	member, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	issued, err := token.Issue(ctx, member, holder, max(to.Credential.Renewal.Lifetime, token.ShortestLifetime))
	if err != nil {
		return fmt.Errorf("the member issues no token: %w", err)
	}
	if renewed, _ := token.Read(issued.Token); renewed != holder {
		return errors.New("the member issued a token that is not for the hub's account")
	}
	secrets := f.hub.Typed.CoreV1().Secrets(to.Secret.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		secret, err := secrets.Get(ctx, to.Secret.Name, metav1.GetOptions{})
		if err != nil || string(bytes.TrimSpace(secret.Data[cluster.TokenKey])) != to.Credential.Token {
			return err // a join has put in another meanwhile
		}
		issued.WriteTo(secret)
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: muster.FieldManager})
		return err
	})
}

// describe returns the credential's status. A stored failure stands until this process has tried for itself.
func (c *connection) describe(stored *cluster.Credential) *cluster.Credential {
	if c.Credential == nil || c.Agent != nil {
		return nil
	}
	if c.Credential.Exec != "" {
		var plugin clientcmdv1.ExecConfig
		_ = json.Unmarshal([]byte(c.Credential.Exec), &plugin) // the condition Ready says what is wrong with it
		return &cluster.Credential{ExecPlugin: text.Excerpt(filepath.Base(plugin.Command))}
	}
	_, expires := token.Read(c.Credential.Token)
	if expires.IsZero() {
		return nil
	}
	status := &cluster.Credential{Expires: &metav1.Time{Time: expires}, Renewed: c.Credential.Renewal.Lifetime > 0}
	switch last := c.renewal.Load(); {
	case last != nil && last.of == c.Credential.Token && last.ended:
		status.RenewalError = last.failure
	case stored != nil && stored.Expires.Equal(status.Expires):
		status.RenewalError = stored.RenewalError
	}
	return status
}

func exportCredential(name string, credential *cluster.Credential) {
	if credential == nil || credential.Expires == nil {
		metrics.CredentialExpiry.Delete(map[string]string{"cluster": name})
		metrics.RenewalFailing.Delete(map[string]string{"cluster": name})
		return
	}
	metrics.CredentialExpiry.WithLabelValues(name).Set(float64(credential.Expires.Unix()))
	metrics.RenewalFailing.WithLabelValues(name).Set(float64(min(len(credential.RenewalError), 1)))
}

// explainExpiry gives the cause and the remedy when a member rejects a token that has run out.
func explainExpiry(name string, silence *workload.Silence, credential *cluster.Credential) *workload.Silence {
	if silence.Reason != "Unauthorized" || credential == nil || credential.Expires == nil || credential.Expires.After(time.Now()) {
		return silence
	}
	return &workload.Silence{Reason: "CredentialExpired", Message: fmt.Sprintf(
		"the hub's token expired at %s; `muster join %s --cluster-kubeconfig FILE` gives it a new one",
		credential.Expires.UTC().Format(time.RFC3339), name)}
}
