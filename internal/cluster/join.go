package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/manifests"
)

const tokenTimeout = 30 * time.Second

// ErrAlreadyJoined marks a cluster, or a name, that the fleet has already.
var ErrAlreadyJoined = errors.New("already in the fleet")

// Joining is a cluster that is to join.
type Joining struct {
	Name   string
	Labels map[string]string
	// Tenant dedicates the cluster, if it is set.
	Tenant string
	// Admin reaches the cluster as a cluster-admin. Its credential is used for joining, and not stored.
	Admin *rest.Config
	// Server is the URL by which the hub reaches the cluster, if that is not Admin's.
	Server string
}

// Cluster returns the object that joining stores.
func (j Joining) Cluster() *v1alpha1.Cluster {
	return &v1alpha1.Cluster{
		Name: j.Name, Labels: j.Labels,
		Spec: v1alpha1.ClusterSpec{
			KubeconfigSecretRef: &v1alpha1.SecretKeyReference{Namespace: v1alpha1.SystemNamespace, Name: j.Name, Key: clusterAPIKey},
			Tenant:              j.Tenant,
		},
	}
}

// Join makes the manager a ServiceAccount in a cluster, and stores its credential and a Cluster on the hub.
// Joining again repairs all three, and gives the name of a cluster that is gone to its successor.
func Join(ctx context.Context, hub client.Client, j Joining) error {
	if err := j.check(ctx, hub); err != nil {
		return err
	}
	kubeconfig, err := ManagerKubeconfig(ctx, j.Admin, j.Server)
	if err != nil {
		return err
	}
	secret := j.secret()
	if _, err := controllerutil.CreateOrPatch(ctx, hub, secret, func() error {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.JoinedLabel, j.Name)
		secret.Data = map[string][]byte{clusterAPIKey: kubeconfig}
		return nil
	}); err != nil {
		return fmt.Errorf("storing the credential on the hub: %w", err)
	}
	return j.store(ctx, hub)
}

func (j Joining) secret() *corev1.Secret {
	return &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: j.Name}
}

// store keeps what an earlier joining or an admin has set, and writes nothing if nothing differs.
func (j Joining) store(ctx context.Context, hub client.Client) error {
	cluster := &v1alpha1.Cluster{Name: j.Name}
	_, err := controllerutil.CreateOrPatch(ctx, hub, cluster, func() error {
		for key, value := range j.Labels {
			metav1.SetMetaDataLabel(&cluster.ObjectMeta, key, value)
		}
		cluster.Spec.KubeconfigSecretRef = j.Cluster().Spec.KubeconfigSecretRef
		cluster.Spec.Tenant = cmp.Or(j.Tenant, cluster.Spec.Tenant)
		return nil
	})
	return err
}

// check finds what would stop the joining before anything is written.
func (j Joining) check(ctx context.Context, hub client.Client) error {
	identity, err := fleet.Identify(ctx, j.Admin)
	if err != nil {
		return fmt.Errorf("cluster %s: %w", j.Name, err)
	}
	var system corev1.Namespace
	var clusters v1alpha1.ClusterList
	secret := j.secret()
	if err := cmp.Or(
		hub.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system),
		hub.List(ctx, &clusters),
		client.IgnoreNotFound(hub.Get(ctx, client.ObjectKeyFromObject(secret), secret)),
	); err != nil {
		return err
	}
	if string(system.UID) == identity.ID {
		return fmt.Errorf("that cluster is the hub, which is %w", ErrAlreadyJoined)
	}
	if secret.UID != "" && secret.Labels[v1alpha1.JoinedLabel] == "" {
		return fmt.Errorf("a Secret %s that `banyan join` did not make is %w; choose another name", client.ObjectKeyFromObject(secret), ErrAlreadyJoined)
	}
	for _, other := range clusters.Items {
		switch same := other.Status.ID == identity.ID; {
		case same && other.Name != j.Name:
			return fmt.Errorf("that cluster is %w as %q", ErrAlreadyJoined, other.Name)
		case other.Name == j.Name && other.DeletionTimestamp != nil:
			return fmt.Errorf("a cluster %q that is leaving is %w; wait until it has left", j.Name, ErrAlreadyJoined)
		case other.Name == j.Name && !same && v1alpha1.IsReady(&other):
			return fmt.Errorf("another cluster %q is %w and in use; choose another name, or let that one leave first", j.Name, ErrAlreadyJoined)
		}
	}
	return j.store(ctx, client.NewDryRunClient(hub))
}

func tokenSecret() *corev1.Secret {
	return &corev1.Secret{
		Namespace:   v1alpha1.SystemNamespace,
		Name:        v1alpha1.ManagerServiceAccount + "-token",
		Annotations: map[string]string{corev1.ServiceAccountNameKey: v1alpha1.ManagerServiceAccount},
		Type:        corev1.SecretTypeServiceAccountToken,
	}
}

// discardDeadToken is for a cluster whose signing key has changed. Kubernetes leaves the old token in its Secret.
func discardDeadToken(ctx context.Context, member client.Client) error {
	secret := tokenSecret()
	err := member.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: string(secret.Data[corev1.ServiceAccountTokenKey])}}
	if err != nil || review.Spec.Token == "" {
		return client.IgnoreNotFound(err)
	}
	if err := member.Create(ctx, review); err != nil || review.Status.Authenticated {
		return err
	}
	return client.IgnoreNotFound(member.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}))
}

// ManagerKubeconfig makes sure of the manager's identity in a cluster, and returns a kubeconfig that holds its token.
func ManagerKubeconfig(ctx context.Context, admin *rest.Config, server string) ([]byte, error) {
	admin = rest.CopyConfig(admin)
	if err := rest.LoadTLSFiles(admin); err != nil {
		return nil, err
	}
	member, err := client.New(admin, client.Options{Scheme: scheme.Scheme})
	if err != nil {
		return nil, err
	}
	identity, err := manifests.Identity()
	if err != nil {
		return nil, err
	}
	if err := manifests.Apply(ctx, member, identity); err != nil {
		return nil, err
	}
	token := tokenSecret()
	if err := discardDeadToken(ctx, member); err != nil {
		return nil, fmt.Errorf("checking the manager's token: %w", err)
	}
	if err := member.Create(ctx, token); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, tokenTimeout, true, func(ctx context.Context) (bool, error) {
		err := member.Get(ctx, client.ObjectKeyFromObject(token), token)
		return len(token.Data[corev1.ServiceAccountTokenKey]) > 0, err
	}); err != nil {
		return nil, fmt.Errorf("waiting for the cluster to issue a token: %w", err)
	}

	const name = v1alpha1.ManagerServiceAccount
	return clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: cmp.Or(server, admin.Host), TLSServerName: admin.ServerName, CertificateAuthorityData: admin.CAData,
			InsecureSkipTLSVerify: admin.Insecure,
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: string(token.Data[corev1.ServiceAccountTokenKey])}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
