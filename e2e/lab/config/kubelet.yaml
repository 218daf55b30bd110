apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://{{.Dir}}/containerd.sock
volumePluginDir: /var/lib/volume-plugins
failSwapOn: false
# Only the lab can reach it.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
# The gate lets the kubelet go on when it may not raise its own limits.
featureGates: {KubeletInUserNamespace: true}
oomScoreAdj: 0
# There is no DNS, kube-proxy or iptables. Without a server's address, every pod would get a warning.
resolvConf: ""
clusterDNS: [10.96.0.53]
makeIPTablesUtilChains: false
# No image could be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 50Mi}
