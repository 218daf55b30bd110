package gateway

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

// claim is what an agent says of itself, with the certificate whose key it has shown to hold.
type claim struct {
	name, memberID string
	certificate    *x509.Certificate
	made           time.Time
}

func claimOf(r *http.Request) claim {
	c := claim{name: r.PathValue("name"), memberID: r.Header.Get(MemberHeader), made: time.Now()}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		c.certificate = r.TLS.PeerCertificates[0]
	}
	return c
}

// lookUp reads a Pull member and its enrolment from the store, and gives the refusal if there is no such pair.
func (t *leaderTerm) lookUp(ctx context.Context, name string, unknown refusal) (*cluster.Cluster, enrollment, error) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return nil, enrollment{}, unknown
	}
	secret, err := t.clients.Typed.CoreV1().Secrets(muster.SystemNamespace).Get(ctx, secretPrefix+name, metav1.GetOptions{})
	var member *cluster.Cluster
	if err == nil {
		member, err = kube.Decode[cluster.Cluster](t.clients.JSON.Resource(cluster.Clusters, "").Get(ctx, name))
	}
	if apierrors.IsNotFound(err) || err == nil && (member.Spec.SyncMode != cluster.Pull || string(member.UID) != string(secret.Data[clusterKey])) {
		err = unknown
	}
	return member, enrollment{secret}, err
}

// admit returns the member that a claim holds for.
func (t *leaderTerm) admit(ctx context.Context, c claim) (*cluster.Cluster, enrollment, error) {
	if c.certificate == nil {
		return nil, enrollment{}, errUnknownCertificate
	}
	member, enrolled, err := t.lookUp(ctx, c.name, errUnknownCertificate)
	if err == nil {
		err = enrolled.verifyCertificate(c.certificate, c.made)
	}
	if err == nil {
		err = checkSameCluster(member, c.memberID)
	}
	return member, enrolled, err
}

func (t *leaderTerm) enroll(w http.ResponseWriter, r *http.Request) error {
	ctx, c := r.Context(), claimOf(r)
	request, err := certificateRequest(r)
	if err != nil {
		return err
	}
	member, enrolled, err := t.lookUp(ctx, c.name, errUnknownToken)
	if err != nil {
		return err
	}
	if err := enrolled.redeem(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), request, c.made); err != nil {
		return err
	}
	if err := cmp.Or(checkSameCluster(member, c.memberID), t.checkSoleName(ctx, c)); err != nil {
		return err
	}
	// Of two agents that race for a token, one fails here with a conflict.
	if _, err := t.clients.Typed.CoreV1().Secrets(muster.SystemNamespace).Update(ctx, enrolled.Secret, metav1.UpdateOptions{}); err != nil {
		return err
	}
	patch := map[string]any{"metadata": map[string]any{"uid": member.UID}, "spec": map[string]any{"id": c.memberID}}
	if _, err := t.clients.JSON.Resource(cluster.Clusters, "").Patch(ctx, c.name, types.MergePatchType, patch); err != nil {
		return err
	}
	slog.Info("enrolled an agent", "cluster", c.name, "from", r.RemoteAddr)
	return t.certify(w, enrolled, c, request)
}

func (t *leaderTerm) renew(w http.ResponseWriter, r *http.Request) error {
	c := claimOf(r)
	_, enrolled, err := t.admit(r.Context(), c)
	if err != nil {
		return err
	}
	request, err := certificateRequest(r)
	if err != nil {
		return err
	}
	return t.certify(w, enrolled, c, request)
}

func (t *leaderTerm) certify(w io.Writer, enrolled enrollment, c claim, request *x509.CertificateRequest) error {
	certificate, err := enrolled.issue(c.name, request, c.made, t.certLifetime)
	if err == nil {
		_, err = w.Write(certificate)
	}
	return err
}

func certificateRequest(r *http.Request) (*x509.CertificateRequest, error) {
	der, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	request, err := x509.ParseCertificateRequest(der)
	if err != nil || request.CheckSignature() != nil {
		return nil, refusal("the body is not a signed certificate request")
	}
	return request, nil
}

// checkSameCluster keeps one name from standing for two clusters.
func checkSameCluster(member *cluster.Cluster, id string) error {
	switch {
	case len(validation.IsDNS1123Label(id)) > 0:
		return refusal("the agent does not say which cluster it serves")
	case member.Spec.ID != "" && member.Spec.ID != id:
		return refusal(member.Name + " is the name of another cluster; check the agent's kubeconfig, or unjoin it first")
	}
	return nil
}

// checkSoleName keeps one cluster from having two names, under which the engine would undo its own work.
func (t *leaderTerm) checkSoleName(ctx context.Context, c claim) error {
	system, err := t.clients.Typed.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if string(system.UID) == c.memberID {
		return refusal("the agent's kubeconfig leads to the hub itself; give it the member's")
	}
	all, err := t.clients.JSON.Resource(cluster.Clusters, "").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range all.Items {
		other, err := kube.Decode[cluster.Cluster](item, nil)
		if err != nil {
			return err
		}
		if other.Name != c.name && other.Spec.ID == c.memberID {
			return refusal(fmt.Sprintf("this cluster is already a member, named %s; unjoin that first", other.Name))
		}
	}
	return nil
}
