package policy

import (
	_ "crypto/sha256" // digests parse only when their hash is linked in
	"fmt"
	"strings"

	"github.com/distribution/reference"
)

// Edit returns an image name with the overrider's change made. A name without a registry gets none by default.
func (o *ImageOverrider) Edit(image string) (string, error) {
	name, digest, _ := strings.Cut(image, "@")
	registry, repository, found := strings.Cut(name, "/")
	if !found || !strings.ContainsAny(registry, ".:") && registry != "localhost" {
		registry, repository = "", name
	}
	repository, tag, _ := strings.Cut(repository, ":")

	switch {
	case o.Component == Registry:
		registry = o.edit(registry)
	case o.Component == Repository:
		repository = o.edit(repository)
	case o.Operator == Add && tag == "":
		// There is no tag to append to.
	case o.Operator == Replace && strings.ContainsAny(o.Value, ":@"):
		if tag, digest, found = strings.Cut(o.Value, "@"); !found {
			tag, digest = "", o.Value
		}
	default:
		// A digest that stayed would outrank the new tag.
		tag, digest = o.edit(tag), ""
	}

	edited := repository
	if registry != "" {
		edited = registry + "/" + edited
	}
	if tag != "" {
		edited += ":" + tag
	}
	if digest != "" {
		edited += "@" + digest
	}
	if _, err := reference.Parse(edited); err != nil {
		return "", fmt.Errorf("the result is no image name: %w", err)
	}
	return edited, nil
}

func (o *ImageOverrider) edit(part string) string {
	switch o.Operator {
	case Add:
		return part + o.Value
	case Replace:
		return o.Value
	default:
		return ""
	}
}

// PodSpecPath says where the overriders look for the containers of a kind, in any API group. It is nil for nowhere.
func PodSpecPath(kind string) []string {
	switch kind {
	case "Pod":
		return []string{"spec"}
	case "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job":
		return []string{"spec", "template", "spec"}
	case "CronJob":
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	}
	return nil
}
