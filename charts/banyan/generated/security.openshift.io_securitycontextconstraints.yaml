# Written by hand. It requires no field and takes null for many, because manifests in use leave them out or empty.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: securitycontextconstraints.security.openshift.io
spec:
  group: security.openshift.io
  scope: Cluster
  names:
    kind: SecurityContextConstraints
    listKind: SecurityContextConstraintsList
    plural: securitycontextconstraints
    singular: securitycontextconstraints
    shortNames: [scc]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Priority, type: integer, jsonPath: .priority}
        - {name: Privileged, type: boolean, jsonPath: .allowPrivilegedContainer}
        - {name: Host-Network, type: boolean, jsonPath: .allowHostNetwork}
        - {name: Host-Paths, type: boolean, jsonPath: .allowHostDirVolumePlugin}
        - {name: User, type: string, jsonPath: .runAsUser.type}
        - {name: Capabilities, type: string, jsonPath: .allowedCapabilities}
        - {name: Groups, type: string, jsonPath: .groups}
        - {name: Volumes, type: string, jsonPath: .volumes, priority: 1}
      schema:
        openAPIV3Schema:
          description: Says what pods in tenant namespaces may ask for, and what they get if they do not ask.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            priority:
              description: Of those that fit a pod and may be used, the highest priority wins, then the most restrictive.
              type: integer
              nullable: true
              format: int32
              minimum: 0
              maximum: 2147483647
            users:
              description: Users who may use it. A ServiceAccount counts on the hub, or in the clusters that the annotation banyan.dev/service-account-clusters lists.
              type: array
              nullable: true
              items: {type: string}
            groups:
              description: Groups that may use it.
              type: array
              nullable: true
              items: {type: string}
            allowPrivilegedContainer: {description: Allows privileged containers., type: boolean}
            allowHostNetwork: {description: Allows hostNetwork., type: boolean}
            allowHostPorts: {description: Allows host ports., type: boolean}
            allowHostPID: {description: Allows hostPID., type: boolean}
            allowHostIPC: {description: Allows hostIPC., type: boolean}
            allowHostDirVolumePlugin: {description: Allows hostPath volumes whatever the list of volumes says., type: boolean}
            allowPrivilegeEscalation: {description: Allows a process to gain privileges. True if omitted., type: boolean, nullable: true}
            defaultAllowPrivilegeEscalation: {description: What a container gets that does not say., type: boolean, nullable: true}
            readOnlyRootFilesystem: {description: Requires a read-only root file system., type: boolean}
            userNamespaceLevel: {description: AllowHostLevel (the default) or RequirePodLevel., type: string}
            allowedCapabilities:
              description: Capabilities that a container may add, or "*".
              type: array
              nullable: true
              items: {type: string}
            defaultAddCapabilities:
              description: Capabilities that a container gets unless it drops them.
              type: array
              nullable: true
              items: {type: string}
            requiredDropCapabilities:
              description: Capabilities that are dropped from every container.
              type: array
              nullable: true
              items: {type: string}
            volumes:
              description: Allowed types of volume, "*" or "none". All if omitted.
              type: array
              nullable: true
              items: {type: string}
            allowedFlexVolumes:
              description: Allowed flexVolume drivers. All if empty.
              type: array
              nullable: true
              items:
                type: object
                properties:
                  driver: {type: string}
            seccompProfiles:
              description: Allowed profiles (runtime/default, unconfined, localhost/FILE or "*"). The first is the default.
              type: array
              nullable: true
              items: {type: string}
            allowedUnsafeSysctls:
              description: Unsafe sysctls that a pod may set. A final "*" matches the rest of a name.
              type: array
              nullable: true
              items: {type: string}
            forbiddenSysctls:
              description: Sysctls that no pod may set. A final "*" matches the rest of a name.
              type: array
              nullable: true
              items: {type: string}
            runAsUser:
              description: The UIDs that containers run as.
              type: object
              properties:
                type:
                  description: RunAsAny, MustRunAsNonRoot, MustRunAs (with uid) or MustRunAsRange (the namespace's range, unless one is given).
                  type: string
                uid: &id {type: integer, nullable: true, format: int64, minimum: 0, maximum: 4294967295}
                uidRangeMin: *id
                uidRangeMax: *id
            seLinuxContext:
              description: The SELinux label that containers run with.
              type: object
              properties:
                type:
                  description: RunAsAny or MustRunAs (with the namespace's level, unless one is given).
                  type: string
                seLinuxOptions:
                  type: object
                  properties:
                    user: {type: string}
                    role: {type: string}
                    type: {type: string}
                    level: {type: string}
            fsGroup:
              description: The group that owns a pod's volumes.
              type: object
              properties: &groups
                type:
                  description: RunAsAny (the default) or MustRunAs (the namespace's groups, unless ranges are given).
                  type: string
                ranges:
                  type: array
                  nullable: true
                  items:
                    type: object
                    properties: {min: *id, max: *id}
            supplementalGroups:
              description: The further groups that containers run with.
              type: object
              properties: *groups
