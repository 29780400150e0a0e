//go:build node

package node

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"banyan.dev/banyan/internal/image"
)

const (
	managerRepository = "node.invalid/banyan"
	// busyboxImage is the apps, and each pod's sandbox.
	busyboxImage = "node.invalid/busybox:1"

	whoami = `#!/busybox sh
printf 'Content-Type: text/plain\r\n\r\n%s %s' "$(/busybox hostname)" "$(/busybox id -u)"
`
	// call fetches the URL in its query, from inside the pod.
	call = `#!/busybox sh
printf 'Content-Type: text/plain\r\n\r\n'
/busybox timeout 3 /busybox wget -q -O - "$QUERY_STRING" 2>&1 || printf ' ` + noAnswer + `'
`
	noAnswer = "(no answer)"
)

// buildImages leaves them where the node imports them. The manager's old one is the small program, and its new one has the console.
func buildImages(ctx context.Context, dir string) error {
	for tag, name := range map[string]string{"old": "banyan-manager", "new": "banyan"} {
		// CGO_ENABLED=0 would compile nearly every package a second time. This links the ones that the other suites have built.
		program := filepath.Join(dir, name)
		if _, err := run(ctx, "go", "build", "-o", program, "-ldflags=-s -w -linkmode=external -extldflags=-static", "../../cmd/"+name); err != nil {
			return err
		}
		if _, err := run(ctx, "go", "run", "../../tools/image", program, program+".tar", managerRepository+":"+tag); err != nil {
			return err
		}
	}

	path, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	busybox, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	app, err := image.New(runtime.GOARCH, v1.Config{Entrypoint: []string{"/busybox"}, Cmd: []string{"sleep", "inf"}},
		image.File{Path: "busybox", Mode: 0o555, Data: busybox},
		image.File{Path: "www/cgi-bin/whoami", Mode: 0o555, Data: []byte(whoami)},
		image.File{Path: "www/cgi-bin/call", Mode: 0o555, Data: []byte(call)})
	if err != nil {
		return err
	}
	return image.Save(app, filepath.Join(dir, "busybox.tar"), busyboxImage)
}
