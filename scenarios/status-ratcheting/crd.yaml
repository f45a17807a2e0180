apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.invalid}
spec:
  group: example.invalid
  scope: Namespaced
  names: {kind: Lamp, plural: lamps, singular: lamp}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              colour: {type: string, pattern: "^[a-z]+$"}
              note: {type: string}
          status:
            type: object
            properties:
              colour: {type: string, pattern: "^[a-z]+$"}
              note: {type: string}
