apiVersion: v2
name: whole
version: 0.1.0
dependencies: [{name: part, version: 0.1.0}]
