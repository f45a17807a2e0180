apiVersion: apps/v1
kind: Deployment
metadata: {name: local-operator}
