package application

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// ParseID reads NAME or NAMESPACE/NAME.
func ParseID(text string) (ID, error) {
	id := ID{Name: text}
	namespace, name, qualified := strings.Cut(text, "/")
	if qualified {
		id = ID{namespace, name}
	}
	switch longest := validation.DNS1123SubdomainMaxLength; {
	case len(id.Name) > longest || len(id.Namespace) > longest:
		return ID{}, fmt.Errorf("no application has a name of more than %d characters", longest)
	case id.Name == "" || strings.Contains(id.Name, "/") || qualified && id.Namespace == "":
		return ID{}, errors.New("name the application as NAME or NAMESPACE/NAME")
	}
	return id, nil
}

// Nearest returns the few known applications that a user may have meant, the likeliest first.
// If no name is much like the wanted one, they are those of its namespace.
func Nearest(wanted ID, known []ID) []ID {
	const most, alike, atHome = 5, 0.6, 0.05
	letters := func(name string) []string { return strings.Split(strings.ToLower(name), "") }
	matcher := difflib.NewMatcher(nil, letters(wanted.Name))
	scores := map[ID]float64{}
	var near, neighbours []ID
	for _, id := range known {
		matcher.SetSeq1(letters(id.Name))
		scores[id] = matcher.Ratio()
		if scores[id] >= alike || strings.Contains(id.Name, wanted.Name) {
			near = append(near, id)
		}
		if id.Namespace == wanted.Namespace {
			scores[id] += atHome
			neighbours = append(neighbours, id)
		}
	}
	if len(near) == 0 {
		near = neighbours
	}
	slices.SortFunc(near, func(a, b ID) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a.Compare(b)) })
	return near[:min(len(near), most)]
}

// Deployed returns the release of which a Secret or ConfigMap is Helm's record, if Helm counts that release as deployed.
func Deployed(record metav1.Object) (Mark, bool) {
	labels := record.GetLabels()
	deployed := isHelmRecord(record) && labels["owner"] == "helm" && labels["status"] == "deployed" && labels["name"] != ""
	return Mark{ID{record.GetNamespace(), labels["name"]}, Helm}, deployed
}

func isHelmRecord(object metav1.Object) bool {
	return strings.HasPrefix(object.GetName(), "sh.helm.release.")
}
