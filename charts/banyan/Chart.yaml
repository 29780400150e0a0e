apiVersion: v2
name: banyan
description: Hands a fleet of Kubernetes clusters to a tree of tenants. Install it on the hub.
type: application
version: 0.1.0
kubeVersion: ">= 1.36.0-0"
