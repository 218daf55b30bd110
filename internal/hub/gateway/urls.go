package gateway

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// HubURLs checks the addresses at which an agent is to find the hub, and returns each as https://HOST[:PORT].
func HubURLs(given []string) (urls []string, err error) {
	if len(given) == 0 {
		return nil, errors.New("say where the hub is, with --hub https://HOST[:PORT]")
	}
	for _, text := range given {
		plain := strings.ToLower(strings.TrimSuffix(text, "/"))
		parsed, err := url.Parse(plain)
		if err != nil || plain != "https://"+parsed.Host ||
			net.ParseIP(parsed.Hostname()) == nil && len(validation.IsDNS1123Subdomain(parsed.Hostname())) > 0 {
			return nil, fmt.Errorf("an agent cannot reach the hub at %q: give --hub as https://HOST[:PORT]", text)
		}
		urls = append(urls, plain)
	}
	return urls, nil
}
