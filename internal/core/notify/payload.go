package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
)

// Origin says where a message comes from.
type Origin struct {
	// Hub is the hub's identity.
	Hub string `json:"hub"`
	// Policy is "namespace/name". It is empty in the test of a receiver.
	Policy string `json:"policy,omitempty"`
}

// Body is a message in the form that a type of receiver takes.
func Body(to muster.ReceiverType, from Origin, n muster.Notification) []byte {
	switch to {
	case muster.Slack:
		return encode(slackMessage(Text(n.Alert)))
	case muster.Alertmanager:
		return encode(alertmanagerChange(from, n))
	default:
		return encode(struct {
			muster.Notification
			Origin
			Text string `json:"text"`
		}{n, from, Text(n.Alert)})
	}
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // structs of strings and times always encode
	return encoded
}

// Signature is the value of muster.SignatureHeader.
func Signature(key, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// Text is an alert as one line for a person.
func Text(a muster.Alert) string { return text.Plain(headline(a) + ": " + a.Message) }

func headline(a muster.Alert) string {
	subject := "the member " + a.Member
	if w := a.Workload; w != nil {
		subject = strings.TrimSuffix(strings.ToLower(w.Kind)+"/"+w.Name+" in "+w.Namespace, " in ")
	} else if a.Member == "" {
		subject = "the alerts past the limit"
	}
	switch a.Event {
	case muster.EventTest:
		return "a test from muster"
	case muster.EventOverflow:
		return "too many alerts"
	case muster.EventRecovered:
		return subject + " has recovered"
	case muster.EventClosed:
		return "no longer following " + subject
	case muster.EventRolloutFailed:
		return "the rollout of " + subject + " has failed"
	case muster.EventRolloutAwaitingApproval:
		return "the rollout of " + subject + " awaits approval"
	case muster.EventCopyRetained:
		return subject + " has a retained copy"
	default:
		if a.Member != "" {
			return fmt.Sprintf("the member %s is silent, so its copies are Unknown (%s)", a.Member, a.Reason)
		}
		return strings.TrimSuffix(fmt.Sprintf("%s is %s (%s)", subject, a.Event, a.Reason), " ()")
	}
}

// slackEscapes are the three characters with which text could mention a channel or disguise a link.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

// slackBody has its line in a block of plain text, which is not formatted, and again for the pop-up.
type slackBody struct {
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
}

func slackMessage(line string) slackBody {
	const longestBlock = 3000
	line = text.Cut(slackEscapes.Replace(line), longestBlock)
	return slackBody{Text: line, Blocks: []slackBlock{{Type: "section", Text: slackText{Type: "plain_text", Text: line}}}}
}
