# hub, controller or agent. Only the section of that name applies.
mode: hub

# Required: an image built from deploy/Dockerfile.
image: ""
imagePullSecrets: []

# More than one takes hub.etcd.servers for a hub.
replicas: 1
# Further flags, such as --silence-after=30s.
extraArgs: []
# Further variables, such as HTTPS_PROXY, as in a container.
env: []
resources: {}
nodeSelector: {}
tolerations: []
affinity: {}

hub:
  # Names and addresses by which clients and agents outside this cluster know the hub.
  tlsSANs: []
  service:
    type: ClusterIP
    annotations: {}
  # The embedded store's volume.
  storage:
    size: 20Gi
    className: ""
  # Parallel lets a rollback replace a pod that is not ready. Empty is that for a new release, and no change for one
  # that exists. `helm template` cannot tell which, and takes OrderedReady.
  podManagementPolicy: ""
  # An etcd in place of the embedded store.
  etcd:
    servers: []
    # A Secret with ca.crt, tls.crt and tls.key.
    tlsSecret: ""
  # Required with an etcd: a Secret with ca.crt, ca.key, service-account.key and encryption.yaml.
  pkiSecret: ""

controller:
  # kubefed, karmada or both.
  apis: []

# `muster enroll -o json` prints name, hubs, caPin and token.
agent:
  name: ""
  hubs: []
  caPin: ""
  token: ""
  # The only namespaces in which the agent, and so the hub, has rights. They must exist. Empty is the whole cluster.
  namespaces: []
