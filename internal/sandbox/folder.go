package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"banyan.dev/banyan/internal/pki"
)

const (
	folderFormat  = 1
	stateFile     = "sandbox.json"
	authorityFile = "ca.pem"
	loopback      = "127.0.0.1"
)

// state is what a folder remembers between runs, beside each cluster's data.
type state struct {
	Format int `json:"format"`
	// Ports are kept so that kubeconfigs that were copied elsewhere go on working.
	Ports map[string]int `json:"ports"`
	// Joined lists the members that have joined once. One that has left since is not brought back.
	Joined []string `json:"joined,omitempty"`
	// Routed lists the clusters that have been given Gateway API and a routing domain.
	Routed []string `json:"routed,omitempty"`
	// DemoLoaded keeps a restart from undoing the user's changes to the demo company.
	DemoLoaded bool `json:"demoLoaded,omitempty"`
	// ConsoleKey is the secret in the link to the console.
	ConsoleKey string `json:"consoleKey,omitempty"`
}

// A folder holds one sandbox, and is locked while that runs.
type folder struct {
	state
	path string
	lock *os.File
}

func openFolder(path string) (*folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	f := &folder{path: path, Format: folderFormat, Ports: map[string]int{}, ConsoleKey: rand.Text()}
	if f.lock, err = os.Open(path); err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another sandbox is running in %s; stop it, or choose another folder", path), f.close())
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *folder) load() error {
	stored, err := os.ReadFile(f.file(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(f.file(kubeconfigFile)); err == nil {
			return fmt.Errorf("%s is not a sandbox's, and would be overwritten; choose another folder", f.file(kubeconfigFile))
		}
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(stored, &f.state); err != nil {
		return fmt.Errorf("reading %s: %w", f.file(stateFile), err)
	}
	if f.Format != folderFormat {
		return fmt.Errorf("%s has format %d, and this version reads format %d; use a newer banyan-sandbox", f.file(stateFile), f.Format, folderFormat)
	}
	return nil
}

func (f *folder) save() error {
	data, err := json.MarshalIndent(f.state, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(f.file(stateFile), data)
}

func (f *folder) close() error { return f.lock.Close() }

func (f *folder) file(name ...string) string {
	return filepath.Join(append([]string{f.path}, name...)...)
}

// authority signs the folder's servers and users. All its clusters trust it, so that a user means the same in each.
func (f *folder) authority() (*pki.Authority, error) {
	stored, err := os.ReadFile(f.file(authorityFile))
	if err == nil {
		return pki.Load(stored, stored)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	authority, err := pki.New("banyan-sandbox")
	if err != nil {
		return nil, err
	}
	return authority, writeFile(f.file(authorityFile), slices.Concat(authority.Certificate, authority.Key))
}

// assignPorts gives each cluster, and the console, the port that it had if that is free, and otherwise a new one.
func (f *folder) assignPorts(ctx context.Context, clusters []string) error {
	var listen net.ListenConfig
	for _, cluster := range append(slices.Clip(clusters), consolePort) {
		listener, err := listen.Listen(ctx, "tcp", net.JoinHostPort(loopback, strconv.Itoa(f.Ports[cluster])))
		if err != nil {
			if listener, err = listen.Listen(ctx, "tcp", net.JoinHostPort(loopback, "0")); err != nil {
				return err
			}
		}
		// Each is held until all are chosen, so that no two are the same.
		defer listener.Close()
		f.Ports[cluster] = listener.Addr().(*net.TCPAddr).Port
	}
	return f.save()
}

// writeFile replaces a file in one step, with one that only its owner can read.
func writeFile(path string, data []byte) error {
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
