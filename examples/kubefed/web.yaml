apiVersion: types.kubefed.io/v1beta1
kind: FederatedDeployment
metadata:
  name: web
  namespace: shop
spec:
  template:
    spec:
      replicas: 1
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers:
          - name: web
            image: nginx:1.27
  placement:
    clusters:
    - name: east
    - name: west
  overrides:
  - clusterName: west
    clusterOverrides:
    - path: /spec/template/spec/containers/0/image
      value: nginx:1.27-alpine
