apiVersion: v2
name: sunward
description: A Kubernetes scheduler that runs pods where and when energy is cleanest
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0" # The scheduler needs more, which templates/checks.yaml asks for.
