package view

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Failure says why a server cannot be read with the user's kubeconfig.
type Failure struct {
	// Reason is the word that a member's Ready condition has for the same cause.
	Reason string
	// Message completes a sentence about the server.
	Message string
}

func (f Failure) Error() string { return f.Message }

// Explain names the cause of a failed request.
func Explain(err error) Failure {
	if request, ok := errors.AsType[*url.Error](err); ok {
		if request.Timeout() {
			err = context.DeadlineExceeded
		} else {
			err = request.Err
		}
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return Failure{"CertificateInvalid", "has a certificate that the kubeconfig does not trust: " + err.Error()}
	case apierrors.IsUnauthorized(err):
		return Failure{"Unauthorized", "rejects the kubeconfig's credential"}
	case errors.Is(err, syscall.ECONNREFUSED):
		return Failure{"ConnectionRefused", "refuses connections"}
	case errors.Is(err, context.DeadlineExceeded):
		return Failure{"NoAnswer", "does not answer in time"}
	}
	return Failure{"Unreachable", "cannot be read: " + err.Error()}
}
