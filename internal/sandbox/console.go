package sandbox

import (
	"net"
	"strconv"

	"banyan.dev/banyan/internal/console"
	"banyan.dev/banyan/internal/console/signin"
)

// consolePort names the console's among the folder's ports. No cluster has that name.
const consolePort = "console"

// ConsoleLink signs whoever opens it in to the console, as the admin and from there as any of the demo's people.
func (s *Sandbox) ConsoleLink() string {
	return "http://" + s.folder.consoleAddress() + console.DemoPath + "?key=" + s.folder.ConsoleKey
}

func (f *folder) consoleAddress() string {
	return net.JoinHostPort(loopback, strconv.Itoa(f.Ports[consolePort]))
}

// addConsole has a manager serve the console of the sandbox in a folder. No flag of `banyan manager` does this.
func addConsole(options *console.Options, dir string, demo bool) error {
	f := &folder{path: dir}
	if err := f.load(); err != nil {
		return err
	}
	authority, err := f.authority()
	if err != nil {
		return err
	}
	people := &signin.Demo{Key: f.ConsoleKey}
	for _, persona := range personas(demo || f.DemoLoaded) {
		certificate, key, err := authority.User(persona.User, persona.Groups...)
		if err != nil {
			return err
		}
		people.Personas = append(people.Personas, signin.Persona{Name: persona.User, About: persona.About, Certificate: certificate, Key: key})
	}
	options.Address, options.SignIn.Tokens, options.SignIn.Demo = f.consoleAddress(), true, people
	return nil
}
