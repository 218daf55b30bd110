package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/discovery"
)

// Writes counts the mutating requests, refused ones too, that the named cluster has taken since its process started.
// The keys are such as "deployments" and "deployments/status". Leases, dry runs and access reviews are left out.
func (f *Fleet) Writes(ctx context.Context, name string) (map[string]int, error) {
	config, err := f.Config(name)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	text, err := client.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	requests, ok := families["apiserver_request_total"]
	if !ok {
		return nil, fmt.Errorf("%s reports no apiserver_request_total", name)
	}
	writes := map[string]int{}
	for _, metric := range requests.GetMetric() {
		labels := map[string]string{}
		for _, label := range metric.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		mutates := slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}, labels["verb"])
		if resource := labels["resource"]; mutates && labels["dry_run"] == "" && resource != "leases" && !strings.HasSuffix(resource, "reviews") {
			writes[strings.TrimSuffix(resource+"/"+labels["subresource"], "/")] += int(metric.GetCounter().GetValue())
		}
	}
	return writes, nil
}
