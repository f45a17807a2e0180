apiVersion: example.invalid/v1
kind: Lamp
metadata: {name: desk}
spec: {colour: "${{ values.stored }}", note: first}
