package main

import (
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"syscall"
	"time"
)

var (
	// usualDependencies are 20,000 files, of 10 KB on average.
	usualDependencies = npmShape{packages: 520, files: 35, lines: 500}
	// tenfoldDependencies are ten times as many, and as much to download.
	tenfoldDependencies = npmShape{packages: 5200, files: 35, lines: 50}
)

const nodeSettings = `{"version": 1, "allowed_domains": ["@npm"],
	"install": [{"command": ["npm", "ci"], "inputs": ["package.json", "package-lock.json", ".npmrc"]}],
	"checks": {"lane": [{"name": "test", "command": ["npm", "test"]}]}}`

// nodeTest loads two files from each of 100 packages, and fails if one is missing.
const nodeTest = `const assert = require("node:assert");
for (let i = 0; i < 100; i++) {
	for (const file of ["file1", "file2"]) {
		assert.equal(require("package-" + i + "/lib/" + file).value000.length, 16);
	}
}
`

// A nodeApp is a Node project of 200 source files, whose registry is being served.
type nodeApp struct {
	*rig
	project  *npmProject
	registry *httptest.Server
}

// newNodeApp starts the registry, which the caller must close.
func (r *rig) newNodeApp(shape npmShape) (nodeApp, error) {
	project, err := newNPMProject(shape)
	if err != nil {
		return nodeApp{}, err
	}
	show("the dependencies", "%d files in %d packages", project.files, shape.packages)
	return nodeApp{r, project, r.origin.serveTLS(project.serve)}, nil
}

// newRepo returns a repository of the project that no lane has used, with this machine's node and npm mounted.
func (a nodeApp) newRepo() (string, error) {
	files := map[string]string{".laneward/project.json": nodeSettings, ".gitignore": "node_modules/\n", "test.js": nodeTest}
	maps.Copy(files, a.project.manifests)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		files[sourcePath(i)] = string(sourceText(1+random.IntN(100), random))
	}
	repo, err := a.repoOf(files)
	if err != nil {
		return "", err
	}
	_, err = output(a.laneward(repo, "init", "--mounts-only"))
	return repo, err
}

// lane runs a new lane that changes one line, and is judged by the test.
func (a nodeApp) lane(repo, id string) *exec.Cmd {
	return a.editingLane(repo, id, 0, "", "--map-host", npmName+":443="+a.registry.Listener.Addr().String())
}

// warmRepo returns a repository and its first lane, which has installed the dependencies.
func (a nodeApp) warmRepo() (repo, firstLane string, err error) {
	if repo, err = a.newRepo(); err != nil {
		return "", "", err
	}
	firstLane = newID()
	_, err = output(a.lane(repo, firstLane))
	syscall.Sync() // or the disk would still be writing the install while the next is timed
	return repo, firstLane, err
}

// unsandboxed does a lane's work in a worktree, with npm's cache in that directory. Like a lane, it makes no audit.
func (a nodeApp) unsandboxed(repo, cache string) (time.Duration, error) {
	dir := a.path(newID())
	took, err := timed(
		a.command(repo, "git", "worktree", "add", "--quiet", dir),
		a.command(dir, "npm", "ci", "--cache", cache, "--registry", a.registry.URL, "--replace-registry-host=always", "--no-audit", "--no-update-notifier"),
		a.command(dir, "npm", "test", "--cache", cache, "--no-update-notifier"))
	if err != nil {
		return 0, err
	}
	defer syscall.Sync()
	return took, os.RemoveAll(dir)
}

func warmNodeLane(r *rig) error {
	app, err := r.newNodeApp(usualDependencies)
	if err != nil {
		return err
	}
	defer app.registry.Close()
	repo, firstLane, err := app.warmRepo()
	if err != nil {
		return err
	}
	const rounds = 3
	before := r.diskUsed(repo)
	m, err := race(rounds,
		contender{"laneward run", func() (time.Duration, error) { return timed(app.lane(repo, newID())) }},
		contender{"worktree, npm ci, npm test", func() (time.Duration, error) { return app.unsandboxed(repo, r.path("npm-cache")) }})
	if err != nil {
		return err
	}
	perLane := (r.diskUsed(repo) - before) / (1 + rounds)
	verdict(ratio(m[0], m[1]) <= 0.25, "%.2f of the time with no sandbox; the target is at most 0.25, and the aim 0.1", ratio(m[0], m[1]))
	verdict(perLane < 10e6, "%s of disk for each lane; the target is under 10 MB", megabytes(perLane))

	inSRT, err := r.srt()
	if err != nil {
		return err
	}
	m, err = race(15,
		contender{"laneward exec", func() (time.Duration, error) { return timed(r.laneward(repo, "exec", firstLane, "--", "true")) }},
		contender{"srt", func() (time.Duration, error) { return timed(inSRT("true")) }})
	if err != nil {
		return err
	}
	verdict(ratio(m[0], m[1]) <= 0.5, "%.2f of srt's time; the target is at most 0.5", ratio(m[0], m[1]))
	return nil
}

// firstNodeLane gives each lane a new repository, and each npm on the host an empty cache.
func firstNodeLane(r *rig) error {
	app, err := r.newNodeApp(usualDependencies)
	if err != nil {
		return err
	}
	defer app.registry.Close()
	var repo string
	m, err := raceAfter(0, 3,
		contender{"laneward run", func() (took time.Duration, err error) {
			if repo, err = app.newRepo(); err != nil {
				return 0, err
			}
			defer syscall.Sync()
			return timed(app.lane(repo, newID()))
		}},
		contender{"worktree, npm ci, npm test", func() (time.Duration, error) { return app.unsandboxed(repo, r.path(newID())) }})
	if err != nil {
		return err
	}
	verdict(ratio(m[0], m[1]) <= 1.3, "%.2f of the time with no sandbox; the target is at most 1.3", ratio(m[0], m[1]))
	return nil
}

func manyDependencies(r *rig) error {
	var lanes []contender
	for _, size := range []struct {
		name  string
		shape npmShape
	}{{"a warm lane", usualDependencies}, {"with ten times the files", tenfoldDependencies}} {
		app, err := r.newNodeApp(size.shape)
		if err != nil {
			return err
		}
		defer app.registry.Close()
		repo, _, err := app.warmRepo()
		if err != nil {
			return err
		}
		lanes = append(lanes, contender{size.name, func() (time.Duration, error) { return timed(app.lane(repo, newID())) }})
	}
	m, err := race(5, lanes...)
	if err != nil {
		return err
	}
	verdict(ratio(m[1], m[0]) <= 2, "%.2f times the time; the target is at most 2", ratio(m[1], m[0]))
	return nil
}
