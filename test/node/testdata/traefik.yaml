# The gateway: a pod outside the tree, which runs the machine's own traefik.
apiVersion: v1
kind: Namespace
metadata: {name: traefik}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: traefik}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: traefik, name: default}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: v1
kind: Service
metadata: {name: traefik, namespace: traefik}
spec:
  clusterIP: 10.96.0.80
  selector: {app: traefik}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: traefik, namespace: traefik}
spec:
  selector:
    matchLabels: {app: traefik}
  template:
    metadata:
      labels: {app: traefik}
    spec:
      containers:
        - name: traefik
          image: node.invalid/busybox:1
          command:
            - /traefik
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
            - --entryPoints.web.address=:80
            - --entryPoints.websecure.address=:443
            - --providers.kubernetesGateway
            - --providers.providersThrottleDuration=100ms
            # A connection that is kept open would outlast a NetworkPolicy that forbids it.
            - --serversTransport.maxIdleConnsPerHost=-1
          volumeMounts:
            - {name: program, mountPath: /traefik, readOnly: true}
            - {name: loader, mountPath: /lib64/ld-linux-x86-64.so.2, readOnly: true}
      volumes:
        - name: program
          hostPath: {path: /var/lib/traefik, type: File}
        - name: loader
          hostPath: {path: /lib64/ld-linux-x86-64.so.2, type: File}
