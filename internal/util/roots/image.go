package roots

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// Image holds the certificates that an image trusts. The image may be hostile, so
// they are only for the containers that are made from it, and never for the gate.
type Image struct {
	// Bundle is for every program, and Java is what only the JVM trusts besides.
	Bundle, Java []byte
}

// ImageFile is where Bake saves an image's roots.
const ImageFile = layout.Baked + "/roots.pem"

// javaHeading separates the two parts of an Image in ImageFile.
const javaHeading = "# Only in the JVM's stores:\n"

// ParseImage reads the text of an ImageFile.
func ParseImage(text []byte) Image {
	bundle, java, _ := bytes.Cut(text, []byte(javaHeading))
	return Image{Bundle: bundle, Java: java}
}

// anchorDirs are where p11-kit finds added roots. On these distributions GnuTLS asks it, and reads no bundle.
var anchorDirs = []string{
	"/etc/pki/ca-trust/source/anchors",          // Fedora, RHEL
	"/etc/pki/trust/anchors",                    // openSUSE
	"/etc/ca-certificates/trust-source/anchors", // Arch
}

// Bake runs as root in an image that is being built, whose environment is env. It saves
// the image's roots in ImageFile, and makes the distribution's bundle a link to LaneBundle.
func Bake(env []string) error { return bakeIn("/", env) }

// bakeIn is Bake for the files beneath root.
func bakeIn(root string, env []string) error {
	saved, laneBundle := filepath.Join(root, ImageFile), filepath.Join(root, LaneBundle)
	found := readImage(root, env)
	if err := os.WriteFile(saved, slices.Concat(found.Bundle, []byte(javaHeading), found.Java), 0o644); err != nil {
		return err
	}
	for _, name := range linksToMake(root) {
		if name == saved { // the image was built from a lane image, and has the link
			continue
		}
		if err := link(laneBundle, name); err != nil {
			return err
		}
	}
	// Laneward's containers mount their bundle over this. Any other keeps the image's roots.
	return link(saved, laneBundle)
}

// link makes name a symbolic link, in place of any file.
func link(target, name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(target, name)
}

func readImage(root string, env []string) Image {
	files := slices.Clone(bundles)
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); namesBundle(name, value) {
			files = append(files, value)
		}
	}
	var bundle []byte
	for _, file := range files {
		bundle = Join(bundle, Read(filepath.Join(root, file)))
	}
	withJava := Join(bundle, javaRoots(env))
	return Image{Bundle: bundle, Java: withJava[len(bundle):]}
}

// Read returns the certificates in a file, or nil if it is not a regular file that can be read.
func Read(file string) []byte {
	if !isRegular(file) {
		return nil
	}
	text, _ := os.ReadFile(file)
	return certificatesIn(text)
}

func isRegular(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

// IsBundle reports whether a distribution keeps its roots at path, which Bake then makes a link.
func IsBundle(path string) bool { return slices.Contains(bundles, path) }

// linksToMake returns the paths that must lead to the lane's bundle. For a bundle that is
// a link it gives the file behind it, so that every other name of that file follows.
func linksToMake(root string) (names []string) {
	for _, bundle := range bundles {
		if file, err := filepath.EvalSymlinks(filepath.Join(root, bundle)); err == nil && isRegular(file) {
			names = append(names, file)
		}
	}
	// An image without a bundle gets one in the most usual place, unless something is in the way.
	if usual := filepath.Join(root, bundles[0]); len(names) == 0 && os.MkdirAll(filepath.Dir(usual), 0o755) == nil {
		names = append(names, usual)
	}
	for _, dir := range anchorDirs {
		if info, err := os.Stat(filepath.Join(root, dir)); err == nil && info.IsDir() {
			names = append(names, filepath.Join(root, dir, "laneward.pem"))
		}
	}
	return names
}
