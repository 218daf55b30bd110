package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// The images' registry is a port of the node on which nothing listens, so that a pull fails at once.
const (
	// Registry begins the name of every image.
	Registry = "localhost:5000/"
	// Busybox is an image that serves the page / on port 8080.
	Busybox    = Registry + "busybox:1"
	pauseImage = Registry + "pause:1"
)

var libraryPattern = regexp.MustCompile(`/\S+`)

// BuildImages makes the images that every cluster needs from the machine's busybox, and returns their archives.
// Busybox also gets the shared libraries that programs need, so that it can serve as the base of their images.
func BuildImages(ctx context.Context, programs ...string) (archives []string, err error) {
	// These settings need no daemon, kernel module or cgroup. They hold for each buildah that the tests run.
	if err := errors.Join(os.Setenv("STORAGE_DRIVER", "vfs"), os.Setenv("BUILDAH_ISOLATION", "chroot")); err != nil {
		return nil, err
	}
	dir := filepath.Join(scratch, "images")
	if err := assemble(ctx, filepath.Join(dir, "root"), programs); err != nil {
		return nil, err
	}
	for name, command := range map[string]string{
		Busybox:    `["httpd", "-f", "-p", "8080", "-h", "/srv"]`,
		pauseImage: `["sleep", "inf"]`,
	} {
		recipe := fmt.Sprintf("FROM scratch\nCOPY root /\nENV PATH=/usr/local/bin:/bin\nCMD %s\n", command)
		archive := filepath.Join(dir, fmt.Sprint(len(archives), ".tar"))
		archives = append(archives, archive)
		err := errors.Join(
			os.WriteFile(filepath.Join(dir, "Containerfile"), []byte(recipe), 0o600),
			run("buildah", "build", "--tag", name, dir),
			run("buildah", "push", name, "docker-archive:"+archive+":"+name),
		)
		if err != nil {
			return nil, err
		}
	}
	return archives, nil
}

// assemble lays out the files of Busybox.
func assemble(ctx context.Context, root string, programs []string) error {
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	err = errors.Join(
		run("install", "-D", busybox, filepath.Join(root, "bin/busybox")),
		run("install", "-D", "-m", "644", os.DevNull, filepath.Join(root, "srv/index.html")),
		run("install", "-d", "-m", "1777", filepath.Join(root, "tmp")),
	)
	applets, failure := exec.CommandContext(ctx, busybox, "--list").Output()
	err = errors.Join(err, failure)
	for applet := range strings.FieldsSeq(string(applets)) {
		if applet != "busybox" {
			err = errors.Join(err, os.Symlink("busybox", filepath.Join(root, "bin", applet)))
		}
	}
	for _, program := range append(programs, busybox) {
		libraries, _ := exec.CommandContext(ctx, "ldd", program).Output() // it fails for a static program, which needs none
		for _, library := range libraryPattern.FindAllString(string(libraries), -1) {
			err = errors.Join(err, run("install", "-D", library, filepath.Join(root, library)))
		}
	}
	return err
}
