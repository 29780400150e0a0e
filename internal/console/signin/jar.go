package signin

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

const (
	keySecret = "banyan-console"
	keyField  = "session-key"
	keySize   = 32

	// A browser keeps 4,096 bytes to a cookie, and an ID token with many groups takes more.
	chunkSize = 3800
	maxChunks = 4
)

// loadKey keeps the key on the hub, so that what one replica sealed, every other opens.
func loadKey(ctx context.Context, hub client.Client) ([]byte, error) {
	secret := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: keySecret}
	err := hub.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if apierrors.IsNotFound(err) {
		secret.Data = map[string][]byte{keyField: make([]byte, keySize)}
		_, _ = rand.Read(secret.Data[keyField]) // It never fails.
		if err = hub.Create(ctx, secret); apierrors.IsAlreadyExists(err) {
			return loadKey(ctx, hub)
		}
	}
	if err == nil && len(secret.Data[keyField]) != keySize {
		err = fmt.Errorf("its %s is not %d bytes; delete the Secret for a new one", keyField, keySize)
	}
	if err != nil {
		return nil, fmt.Errorf("keeping the console's key in Secret %s/%s: %w", secret.Namespace, keySecret, err)
	}
	return secret.Data[keyField], nil
}

// Jar keeps values in cookies that a browser can neither read nor alter, nor keep past their time.
type Jar struct {
	cipher cipher.AEAD
	secure bool
}

type sealed struct {
	Expires time.Time `json:"expires"`
	Value   any       `json:"value"`
}

func newJar(key []byte, secure bool) (*Jar, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &Jar{gcm, secure}, err
}

// Put stores a value under a name until it expires.
func (j *Jar) Put(w http.ResponseWriter, r *http.Request, name string, value any, expires time.Time) error {
	plain, err := json.Marshal(sealed{expires, value})
	if err != nil {
		return err
	}
	// The name is sealed in, so that one cookie cannot stand in for another.
	text := base64.RawURLEncoding.EncodeToString(j.cipher.Seal(nil, nil, plain, []byte(name)))
	if len(text) > maxChunks*chunkSize {
		return fmt.Errorf("the %s takes %d bytes, and cookies hold %d", name, len(text), maxChunks*chunkSize)
	}
	j.write(w, r, name, text, expires)
	return nil
}

// Get reads what Put stored, and reports whether it is there, whole and in time.
func (j *Jar) Get(r *http.Request, name string, value any) bool {
	var text []byte
	for i := range maxChunks {
		if cookie, err := r.Cookie(j.cookieName(name, i)); err == nil {
			text = append(text, cookie.Value...)
		}
	}
	raw, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil {
		return false
	}
	plain, err := j.cipher.Open(nil, nil, raw, []byte(name))
	opened := sealed{Value: value}
	return err == nil && json.Unmarshal(plain, &opened) == nil && time.Now().Before(opened.Expires)
}

// Drop has the browser forget a value.
func (j *Jar) Drop(w http.ResponseWriter, r *http.Request, name string) {
	j.write(w, r, name, "", time.Time{})
}

func (j *Jar) write(w http.ResponseWriter, r *http.Request, name, text string, expires time.Time) {
	for i := range maxChunks {
		cookie := &http.Cookie{
			Name: j.cookieName(name, i), Value: text[min(len(text), i*chunkSize):min(len(text), (i+1)*chunkSize)],
			Path: "/", MaxAge: max(1, int(time.Until(expires).Seconds())), Secure: j.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		}
		if cookie.Value == "" {
			if _, err := r.Cookie(cookie.Name); err != nil {
				continue
			}
			cookie.MaxAge = -1
		}
		http.SetCookie(w, cookie)
	}
}

func (j *Jar) cookieName(name string, chunk int) string {
	if name = "banyan-" + name + "-" + strconv.Itoa(chunk); j.secure {
		// No other host can set a cookie with this prefix, not even a tenant's app under the same domain.
		return "__Host-" + name
	}
	return name
}
