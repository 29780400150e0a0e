//go:build gateway

// Package gateway sends real HTTP and TLS through Traefik, which it finds on the PATH. It needs Linux.
//
// An EndpointSlice takes no loopback address, so the suite runs in a network namespace of its own and gives
// that one's loopback interface a second address. It has no other interface, so nothing can leave it.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

const (
	insideVariable = "BANYAN_TEST_OWN_NETWORK"
	// podAddress is where the backends listen. It is set aside for documentation.
	podAddress = "198.51.100.1"
)

func TestMain(m *testing.M) {
	sandbox.ServeManager()
	if os.Getenv(insideVariable) == "" {
		exitOn(runInOwnNetwork())
		return
	}
	exitOn(setUpLoopback())
	h.Main(m, 0)
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runInOwnNetwork() error {
	_, missing := exec.LookPath("traefik")
	// Building the servers may need modules, which cannot be fetched from inside.
	if _, err := h.Servers(); err != nil || missing != nil {
		return errors.Join(missing, err)
	}
	suite := exec.CommandContext(context.Background(), "/proc/self/exe", os.Args[1:]...)
	suite.Stdout, suite.Stderr, suite.Env = os.Stdout, os.Stderr, append(os.Environ(), insideVariable+"=true")
	suite.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	return suite.Run()
}

func setUpLoopback() error {
	if interfaces, err := net.Interfaces(); err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }) {
		return errors.Join(err, errors.New("this is no new network namespace; unset "+insideVariable))
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	up, upErr := unix.NewIfreq("lo")
	alias, aliasErr := unix.NewIfreq("lo:pods")
	if err := errors.Join(upErr, aliasErr); err != nil {
		return err
	}
	up.SetUint16(unix.IFF_UP)
	return errors.Join(
		unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, up),
		alias.SetInet4Addr(net.ParseIP(podAddress).To4()),
		unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias))
}
