package muster

import "fmt"

// State says in one word how a copy or a workload is doing.
// +kubebuilder:validation:Enum=Degraded;Missing;Unknown;Progressing;Suspended;Healthy
type State string

// The states, worst first.
const (
	// Degraded is failing, and waiting is unlikely to help.
	Degraded State = "Degraded"
	// Missing should be there and is not.
	Missing State = "Missing"
	// Unknown has no evidence either way.
	Unknown State = "Unknown"
	// Progressing is on its way.
	Progressing State = "Progressing"
	// Suspended is paused on purpose.
	Suspended State = "Suspended"
	// Healthy holds the current revision, and its kind's rule passes.
	Healthy State = "Healthy"
)

// States lists every state, worst first.
var States = []State{Degraded, Missing, Unknown, Progressing, Suspended, Healthy}

// WorseThan reports whether s is worse news than other. A word that is no state counts as Unknown.
func (s State) WorseThan(other State) bool { return s.rank() < other.rank() }

func (s State) rank() int {
	for i, state := range States {
		if state == s {
			return i
		}
	}
	return Unknown.rank()
}

// Verdict is a state with its cause.
type Verdict struct {
	// State is Degraded, Missing, Unknown, Progressing, Suspended or Healthy.
	State State `json:"state,omitempty"`
	// Reason is the cause as one CamelCase word.
	Reason string `json:"reason,omitempty"`
	// Message is the cause for a person to read.
	Message string `json:"message,omitempty"`
}

// Because returns the state as a verdict with the given reason and formatted message.
func (s State) Because(reason, format string, args ...any) Verdict {
	return Verdict{State: s, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Replicas are the five counters, which mean the same for every kind.
type Replicas struct {
	// Desired replicas are wanted.
	Desired int32 `json:"desired"`
	// Current replicas are created, ready or not.
	Current int32 `json:"current"`
	// Ready replicas pass their readiness checks.
	Ready int32 `json:"ready"`
	// UpToDate replicas run the wanted template.
	UpToDate int32 `json:"upToDate"`
	// Available replicas have been ready for long enough.
	Available int32 `json:"available"`
}

// ReadyFraction is ready over desired, as in "1/3". It is empty for a kind without counters.
func (r *Replicas) ReadyFraction() string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d", r.Ready, r.Desired)
}

// Presence says whether a member serves a type.
// +kubebuilder:validation:Enum=Present;NotPresent;Unknown
type Presence string

// A type's presence is unknown only until the member first answers.
const (
	Present         Presence = "Present"
	NotPresent      Presence = "NotPresent"
	PresenceUnknown Presence = "Unknown"
)
