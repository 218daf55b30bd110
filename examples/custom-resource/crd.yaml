# A kind whose status uses none of the usual words. Apply it to the hub and to each member.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workerpools.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: WorkerPool, plural: workerpools}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [workers]
              properties:
                workers: {type: integer, minimum: 0}
                drain: {type: boolean}
                pod: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                hired: {type: integer}
                idle: {type: integer}
                busy: {type: integer}
                jam: {type: string}
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
