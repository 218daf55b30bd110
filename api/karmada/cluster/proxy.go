package cluster

// ProxySubresource is the subresource of a Cluster under which the hub serves that member's API.
const ProxySubresource = "proxy"

// ProxyPath is where the hub serves a member's API, with no slash at the end.
func ProxyPath(name string) string {
	return "/apis/" + GroupVersion.String() + "/" + Clusters.Resource + "/" + name + "/" + ProxySubresource
}
