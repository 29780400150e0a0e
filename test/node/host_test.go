//go:build node

package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// describeHost gives what a node would change on the machine that it runs on.
func describeHost() (map[string]string, error) {
	sysctls, err := os.ReadFile("testdata/sysctls")
	if err != nil {
		return nil, err
	}
	files := []string{"/proc/self/mountinfo", "/proc/sys/net/ipv4/ip_forward", "/proc/sys/net/netfilter/nf_conntrack_max"}
	for line := range strings.Lines(string(sysctls)) {
		files = append(files, "/proc/sys/"+strings.Fields(line)[0])
	}
	state := map[string]string{}
	for _, file := range files {
		value, err := os.ReadFile(file)
		state[file] = fmt.Sprint(string(value), err)
	}
	for _, command := range [][]string{{"iptables", "-S"}, {"iptables", "-t", "nat", "-S"}, {"ipset", "list", "-name"}, {"ip", "-brief", "address"}} {
		if state[strings.Join(command, " ")], err = run(context.Background(), command[0], command[1:]...); err != nil {
			return nil, err
		}
	}
	cgroups, err := ownCgroups()
	for _, cgroup := range cgroups {
		state[cgroup] = fmt.Sprint(cgroupsFrom(cgroup))
	}
	return state, err
}

// ownCgroups returns this process's folder in each hierarchy.
func ownCgroups() (folders []string, _ error) {
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		folders = append(folders, filepath.Join("/sys/fs/cgroup", cmp.Or(strings.TrimPrefix(fields[1], "name="), "unified"), fields[2]))
	}
	if len(folders) == 1 {
		return nil, errors.New("the suite nests the node's cgroups under its own, which it can do only with cgroup v1")
	}
	return folders, nil
}

// joinCgroups moves this process one level down, so that whatever limits it also limits the node's containers.
func joinCgroups(name string) error {
	parents, err := ownCgroups()
	for _, parent := range parents {
		own := filepath.Join(parent, name)
		err = cmp.Or(err, os.Mkdir(own, 0o755))
		// A new cpuset is empty, and takes no process.
		for _, setting := range []string{"cpuset.cpus", "cpuset.mems"} {
			if value, absent := os.ReadFile(filepath.Join(parent, setting)); absent == nil {
				err = cmp.Or(err, os.WriteFile(filepath.Join(own, setting), value, 0))
			}
		}
		err = cmp.Or(err, os.WriteFile(filepath.Join(own, "cgroup.procs"), []byte("0"), 0))
	}
	return err
}

func removeCgroups(name string) (last error) {
	parents, err := ownCgroups()
	if err != nil {
		return err
	}
	// A process that has been killed leaves its cgroup a moment later.
	_ = wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
		last = nil
		for _, parent := range parents {
			for _, cgroup := range slices.Backward(cgroupsFrom(filepath.Join(parent, name))) {
				last = cmp.Or(last, os.Remove(cgroup))
			}
		}
		return last == nil, nil
	})
	return last
}

// cgroupsFrom lists a cgroup, if it exists, and then those below it.
func cgroupsFrom(root string) (cgroups []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			cgroups = append(cgroups, path)
		}
		return nil
	})
	return cgroups
}
