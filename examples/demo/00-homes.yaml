# A Tenant's home is made with it. Making the homes first lets the demo load before the manager runs.
apiVersion: v1
kind: Namespace
metadata:
  name: banyan-acme
---
apiVersion: v1
kind: Namespace
metadata:
  name: banyan-retail
---
apiVersion: v1
kind: Namespace
metadata:
  name: banyan-payments
---
apiVersion: v1
kind: Namespace
metadata:
  name: banyan-storefront
---
apiVersion: v1
kind: Namespace
metadata:
  name: banyan-data
