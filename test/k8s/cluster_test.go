package k8s

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// admin runs kubectl in the world's namespace, with the rights that Laneward never gets.
func (w *world) admin(args ...string) result {
	w.t.Helper()
	where := []string{"--kubeconfig", filepath.Join(rig, "admin.kubeconfig"), "--namespace", w.namespace}
	return w.start(filepath.Join(rig, "bin", "kubectl"), slices.Concat(where, args)...).wait()
}

// kubectl is admin for a command that must succeed. It returns its stdout.
func (w *world) kubectl(args ...string) string {
	w.t.Helper()
	return w.must(w.admin(args...))
}

// makeNamespace does what the top of rbac.yaml tells an admin to.
func (w *world) makeNamespace() {
	w.t.Helper()
	w.namespace = "test-" + randomWord()
	w.kubectl("create", "namespace", w.namespace)
	w.t.Cleanup(func() { w.kubectl("delete", "namespace", w.namespace, "--wait=false") })
	w.kubectl("label", "namespace", w.namespace, "pod-security.kubernetes.io/enforce=privileged")
	w.kubectl("apply", "--filename", filepath.Join(rig, "rbac.yaml"))
	w.eventually("the namespace takes pods", func() bool { return w.admin("get", "serviceaccount", "default").code == 0 })
}

// podOf returns the name of a lane's one running pod.
func (w *world) podOf(id string) string {
	w.t.Helper()
	var pods []string
	// The pod of an earlier run may linger, and the cluster learns late that a new one runs.
	w.eventually("lane "+id+" has one running pod", func() bool {
		pods = strings.Fields(w.kubectl("get", "pods", "--selector=laneward/lane="+id, "--field-selector=status.phase=Running", "--output=name"))
		return len(pods) == 1
	})
	return strings.TrimPrefix(pods[0], "pod/")
}

// hasNoJobs fails the test unless the namespace's Jobs and pods are gone, or go by themselves.
// The cluster's own clearing of finished Jobs comes too late to help.
func (w *world) hasNoJobs() {
	w.t.Helper()
	w.eventually("no Job or pod is left", func() bool {
		left := w.kubectl("get", "jobs,pods", "--output=name")
		if left != "" {
			time.Sleep(time.Second)
		}
		return left == ""
	})
}
