// Package gateway is the hub's end of the connections that agents open, and what both ends agree on.
//
// An agent upgrades an HTTPS request on the hub's port to yamux. The hub then opens a stream wherever it would dial
// a Push member, and speaks plain HTTP on it.
package gateway

import (
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

// The paths that agents call. All but the first are followed by the member's name.
const (
	// CAPath gives anyone the hub's CA, as PEM.
	CAPath = prefix + "ca"
	// EnrollPath exchanges a bearer token and a certificate request, as DER, for a certificate, as PEM.
	EnrollPath = prefix + "enroll/"
	// RenewPath does the same for the holder of a certificate.
	RenewPath = prefix + "renew/"
	// ConnectPath upgrades to Protocol for the holder of a certificate.
	ConnectPath = prefix + "connect/"

	prefix = "/muster/agent/v1/"
)

const (
	// Protocol is the value of the Upgrade header.
	Protocol = "yamux"
	// MemberHeader holds the UID of the kube-system namespace in the cluster that the agent serves.
	MemberHeader = "Muster-Member-Id"
	// AgentErrorHeader marks an answer that is the agent's own, and not its member's.
	AgentErrorHeader = "Muster-Agent-Error"
	// LargestMessage bounds the body of each request and answer.
	LargestMessage = 64 << 10
	// ClockSkew is how far certificates are backdated, for replicas whose clock is behind.
	ClockSkew = time.Hour
)

// Pin identifies a CA by its public key, which outlasts a renewal.
func Pin(ca *x509.Certificate) string { return "sha256:" + Digest(ca.RawSubjectPublicKeyInfo) }

// Digest is a SHA-256 sum in hexadecimal.
func Digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Multiplexing has either end give up within 10 s on another that has fallen silent.
func Multiplexing() *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout = 3*time.Second, 7*time.Second
	config.MaxStreamWindowSize = 1 << 20
	config.LogOutput = io.Discard
	return config
}
