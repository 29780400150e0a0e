package sandbox

import (
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	kubeconfigFile        = "kubeconfig"
	managerKubeconfigFile = "manager.kubeconfig"
	adminUser             = "admin"
)

// Persona is a user with a context USER@CLUSTER for each cluster in the sandbox's kubeconfig.
type Persona struct {
	User   string
	Groups []string
	// About says in a few words what the persona may do.
	About string
}

// Kubeconfig is the file with an admin's context for each cluster, and those of the personas.
func (s *Sandbox) Kubeconfig() string { return s.folder.file(kubeconfigFile) }

// ManagerKubeconfig is the file with the manager's identity on the hub.
func (s *Sandbox) ManagerKubeconfig() string { return s.folder.file(managerKubeconfigFile) }

// KubeconfigFor returns a user's kubeconfig for this cluster alone.
func (c *Cluster) KubeconfigFor(user string, groups ...string) ([]byte, error) {
	return c.sandbox.kubeconfigFor([]*Cluster{c}, Persona{User: user, Groups: groups})
}

// KubeconfigFor returns a user's kubeconfig with a context named after each cluster, the hub's current.
func (s *Sandbox) KubeconfigFor(user string, groups ...string) ([]byte, error) {
	return s.kubeconfigFor(s.Clusters, Persona{User: user, Groups: groups})
}

// kubeconfigFor names the first persona's contexts after the clusters alone.
func (s *Sandbox) kubeconfigFor(clusters []*Cluster, personas ...Persona) ([]byte, error) {
	config := clientcmdapi.NewConfig()
	config.CurrentContext = clusters[0].Name
	for i, persona := range personas {
		certificate, key, err := s.authority.User(persona.User, persona.Groups...)
		if err != nil {
			return nil, err
		}
		config.AuthInfos[persona.User] = &clientcmdapi.AuthInfo{ClientCertificateData: certificate, ClientKeyData: key}
		for _, cluster := range clusters {
			name := cluster.Name
			if i > 0 {
				name = persona.User + "@" + cluster.Name
			}
			config.Clusters[cluster.Name] = &clientcmdapi.Cluster{Server: cluster.server(), CertificateAuthorityData: s.authority.Certificate}
			config.Contexts[name] = &clientcmdapi.Context{Cluster: cluster.Name, AuthInfo: persona.User}
		}
	}
	return clientcmd.Write(*config)
}

// personas has the admin first.
func personas(demo bool) []Persona {
	all := []Persona{{User: adminUser, Groups: []string{"system:masters"}, About: "runs the platform, and sees everything"}}
	if demo {
		all = append(all, Personas...)
	}
	return all
}

func (s *Sandbox) writeKubeconfig() error {
	kubeconfig, err := s.kubeconfigFor(s.Clusters, personas(s.options.Demo || s.folder.DemoLoaded)...)
	if err != nil {
		return err
	}
	return writeFile(s.Kubeconfig(), kubeconfig)
}
