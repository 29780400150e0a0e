# The fields of OpenShift's Route. Unlike the CRD that OpenShift publishes, this one takes all that its own API server
# takes: a termination that is capitalized or left out, and the empty strings that Go clients send.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.route.openshift.io
spec:
  group: route.openshift.io
  scope: Namespaced
  names: {kind: Route, listKind: RouteList, plural: routes, singular: route, categories: [all]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      selectableFields: [{jsonPath: .spec.host}, {jsonPath: .spec.to.name}]
      additionalPrinterColumns:
        - {name: Host, type: string, jsonPath: ".status.ingress[0].host"}
        - {name: Path, type: string, jsonPath: .spec.path}
        - {name: Service, type: string, jsonPath: .spec.to.name}
        - {name: TLS, type: string, jsonPath: .spec.tls.termination}
        - {name: Admitted, type: string, jsonPath: '.status.ingress[0].conditions[?(@.type=="Admitted")].status'}
        - {name: Problem, type: string, jsonPath: '.status.ingress[0].conditions[?(@.status=="False")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.ingress[0].conditions[?(@.status=="False")].message'}
      schema:
        openAPIV3Schema:
          description: Route exposes Services at a host, through the cluster's gateway.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: Spec says which requests go to which Services.
              type: object
              required: [to]
              x-kubernetes-validations:
                - rule: "!has(self.tls) || !(self.tls.?termination.orValue('') in ['passthrough', 'Passthrough']) || (self.?path.orValue('') == '' && !has(self.httpHeaders))"
                  message: a passthrough Route is matched by its host alone, so it takes no path and no httpHeaders
                - rule: "self.wildcardPolicy != 'Subdomain' || self.?host.orValue('') != ''"
                  message: wildcardPolicy Subdomain needs a host, such as www.example.com for *.example.com
              properties:
                host:
                  description: Host is the DNS name to serve. Left out, it is <name>-<namespace>.<the cluster's routing domain>.
                  type: string
                  maxLength: 253
                  pattern: &dnsName '^([a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*)?$'
                subdomain:
                  description: Subdomain, when there is no host, is put before the cluster's routing domain.
                  type: string
                  maxLength: 253
                  pattern: *dnsName
                path:
                  description: Path limits the Route to requests that begin with these whole segments. The longest match wins.
                  type: string
                  maxLength: 1024
                  pattern: '^(/[^#\s]*)?$'
                to: &backend
                  description: A Service of this namespace that takes a share of the requests.
                  type: object
                  required: [name]
                  properties:
                    kind: {description: Kind is Service., type: string, enum: [Service, ""], default: Service}
                    name: {description: Name is the Service's name., type: string, minLength: 1, maxLength: 253}
                    weight:
                      description: Weight is this Service's share, against the sum of all weights.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 256
                      default: 100
                alternateBackends:
                  description: AlternateBackends are more Services that share the requests.
                  type: array
                  maxItems: 3
                  items: *backend
                port:
                  description: Port picks one port of the Services. Left out, requests are spread over all of them.
                  type: object
                  required: [targetPort]
                  properties:
                    targetPort:
                      description: TargetPort is the name of a Service's port, or the number on which its pods listen.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - {rule: "type(self) == string || (self >= 0 && self <= 65535)", message: targetPort is a name or a number up to 65535}
                wildcardPolicy:
                  description: WildcardPolicy Subdomain replaces the host's first label with a wildcard.
                  type: string
                  enum: [None, Subdomain, ""]
                  default: None
                  x-kubernetes-validations:
                    - {rule: "(self == 'Subdomain') == (oldSelf == 'Subdomain')", message: wildcardPolicy cannot be changed}
                tls:
                  description: TLS serves the Route over TLS.
                  type: object
                  x-kubernetes-validations:
                    - rule: >-
                        !(self.?termination.orValue('') in ['passthrough', 'Passthrough']) || (!has(self.externalCertificate) &&
                        self.?certificate.orValue('') == '' && self.?key.orValue('') == '' &&
                        self.?caCertificate.orValue('') == '' && self.?destinationCACertificate.orValue('') == '')
                      message: a passthrough Route takes no certificates, because its pods end TLS themselves
                    - rule: "!(self.?termination.orValue('') in ['passthrough', 'Passthrough']) || self.?insecureEdgeTerminationPolicy.orValue('') != 'Allow'"
                      message: a passthrough Route cannot allow plain HTTP; use Redirect or None
                    - rule: "!(self.?termination.orValue('') in ['edge', 'Edge']) || self.?destinationCACertificate.orValue('') == ''"
                      message: an edge Route speaks plain HTTP to its pods, so it takes no destinationCACertificate; use reencrypt
                    - rule: "self.?externalCertificate.?name.orValue('') == '' || self.?certificate.orValue('') == ''"
                      message: give either certificate or externalCertificate, not both
                  properties:
                    termination:
                      description: >-
                        Termination is edge (the gateway ends TLS), reencrypt (and speaks TLS to the pods) or passthrough
                        (the pods end it). Left out, it is edge, or reencrypt if there is a destinationCACertificate.
                      type: string
                      enum: [edge, reencrypt, passthrough, Edge, Reencrypt, Passthrough, ""]
                    insecureEdgeTerminationPolicy:
                      description: InsecureEdgeTerminationPolicy says what plain HTTP gets. The default is None.
                      type: string
                      enum: [None, Allow, Redirect, ""]
                    certificate: {description: Certificate is the host's certificate in PEM., type: string, maxLength: 262144}
                    key: {description: Key is the certificate's private key in PEM., type: string, maxLength: 65536}
                    caCertificate: {description: CACertificate is the chain that is sent after the certificate., type: string, maxLength: 262144}
                    destinationCACertificate:
                      description: DestinationCACertificate verifies the pods of a reencrypt Route.
                      type: string
                      maxLength: 262144
                    externalCertificate:
                      description: ExternalCertificate names a kubernetes.io/tls Secret of this namespace, in place of certificate and key.
                      type: object
                      properties:
                        name: {type: string, maxLength: 253, pattern: '^[-.a-z0-9]*$'}
                httpHeaders:
                  description: HTTPHeaders sets and deletes headers.
                  type: object
                  properties:
                    actions:
                      type: object
                      properties:
                        request: &actions
                          type: array
                          maxItems: 20
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            type: object
                            required: [name, action]
                            properties:
                              name:
                                type: string
                                maxLength: 255
                                pattern: "^[-!#$%&'*+.^_`|~0-9A-Za-z]+$"
                                x-kubernetes-validations:
                                  - rule: "!(self.lowerAscii() in ['proxy', 'cookie', 'set-cookie', 'strict-transport-security'])"
                                    message: Proxy, Cookie, Set-Cookie and Strict-Transport-Security cannot be set or deleted here
                              action:
                                type: object
                                required: [type]
                                x-kubernetes-validations:
                                  - {rule: "(self.type == 'Set') == has(self.set)", message: set goes with type Set and no other}
                                properties:
                                  type: {type: string, enum: [Set, Delete]}
                                  set:
                                    type: object
                                    required: [value]
                                    properties:
                                      value: {type: string, minLength: 1, maxLength: 4096, pattern: '^[^\x00-\x08\x0a-\x1f\x7f]*$'}
                        response: *actions
            status:
              description: Status says whether the Route is served.
              type: object
              properties:
                ingress:
                  description: Ingress has one entry for each router. Banyan's is named banyan.
                  type: array
                  nullable: true
                  items:
                    type: object
                    properties:
                      host: {type: string}
                      routerName: {type: string}
                      routerCanonicalHostname: {type: string}
                      wildcardPolicy: {type: string}
                      conditions:
                        type: array
                        items:
                          type: object
                          required: [type, status]
                          properties:
                            type: {type: string}
                            status: {type: string}
                            reason: {type: string}
                            message: {type: string}
                            lastTransitionTime: {type: string, format: date-time}
