package kube

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"math"
	"runtime"
	"strings"
	"time"
)

// Job describes one run of Laneward in a pod.
type Job struct {
	Name       string // from NewName
	Lane       string // the lane's id, for people who look at the cluster
	Image      string
	PullSecret string

	NodeSelector map[string]string
	// Tolerations are taints, each as KEY[=VALUE][:EFFECT].
	Tolerations []string
	// Requests replace the defaults for cpu, memory and ephemeral-storage. One above its limit is lowered to that.
	Requests map[string]string

	Memory, Disk int64   // the pod's limits, in bytes
	CPUs         float64 // the pod's limit; zero means defaultCPULimit
	// Deadline is when the cluster ends the Job, counted from its creation.
	Deadline time.Duration
}

const (
	managerLabel = "app.kubernetes.io/managed-by"
	jobLabel     = "laneward/job"
	laneLabel    = "laneward/lane" // also an annotation, which has the exact id

	containerName = "laneward"
	userID        = 1000
	gracePeriod   = time.Minute // from SIGTERM to SIGKILL
	keepFinished  = time.Hour   // how long the cluster keeps a Job that has ended
)

// selector returns the option that limits a command of kubectl to one Job of ours and its pods.
func selector(job string) string {
	return "--selector=" + managerLabel + "=laneward," + jobLabel + "=" + job
}

// NewName returns a name for a new Job of a lane. It has at most 57 characters,
// so the pod's name, which adds six, is a valid host name and label value.
func NewName(laneID string) string {
	random := strings.ToLower(rand.Text()[:8])
	return "laneward-" + dnsSafe(laneID) + "-" + random
}

// dnsSafe returns up to 39 lower-case letters, digits and inner hyphens that resemble id.
func dnsSafe(id string) string {
	words := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	if len(words) == 0 {
		return "lane"
	}
	safe := strings.Join(words, "-")
	return strings.TrimSuffix(safe[:min(len(safe), 39)], "-")
}

// fields is a JSON object of a manifest.
type fields = map[string]any

// Manifest returns the Job as indented JSON, which is what Create sends.
func (j Job) Manifest(namespace string) []byte {
	spec := fields{
		// There is only ever one pod. Another would lack the first one's files.
		"backoffLimit":         0,
		"podReplacementPolicy": "Failed",
		// With this rule, the Job remembers an eviction after the pod is gone.
		"podFailurePolicy": fields{"rules": []fields{{
			"action":          "FailJob",
			"onPodConditions": []fields{{"type": "DisruptionTarget", "status": "True"}},
		}}},
		"ttlSecondsAfterFinished": seconds(keepFinished),
		"template":                fields{"metadata": j.podMetadata(), "spec": j.podSpec()},
	}
	if j.Deadline > 0 {
		spec["activeDeadlineSeconds"] = seconds(j.Deadline)
	}
	manifest := fields{
		"apiVersion": "batch/v1",
		"kind":       "Job",
		"metadata":   fields{"name": j.Name, "namespace": namespace, "labels": j.labels(), "annotations": fields{laneLabel: j.Lane}},
		"spec":       spec,
	}
	text, _ := json.MarshalIndent(manifest, "", "  ") // strings, integers and booleans cannot fail
	return append(text, '\n')
}

func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }

func (j Job) labels() fields {
	return fields{managerLabel: "laneward", jobLabel: j.Name, laneLabel: dnsSafe(j.Lane)}
}

func (j Job) podMetadata() fields {
	labels := j.labels()
	labels["sidecar.istio.io/inject"] = "false"
	annotations := fields{
		laneLabel: j.Lane,
		// The lane's work is only in the pod, so an autoscaler must not move it.
		"cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
		"karpenter.sh/do-not-disrupt":                    "true",
		// A service mesh's sidecar would keep the pod from ending, and stand between the gate and its hosts.
		"sidecar.istio.io/inject":             "false",
		"linkerd.io/inject":                   "disabled",
		"consul.hashicorp.com/connect-inject": "false",
	}
	return fields{"labels": labels, "annotations": annotations}
}

func (j Job) podSpec() fields {
	nodes := map[string]string{"kubernetes.io/os": "linux", "kubernetes.io/arch": runtime.GOARCH}
	maps.Copy(nodes, j.NodeSelector)
	spec := fields{
		"hostUsers": false, // no user of the pod is a user of the node
		"securityContext": fields{
			"runAsNonRoot": true,
			"runAsUser":    userID,
			"runAsGroup":   userID,
			// The default profiles forbid the namespaces and mounts that Podman makes.
			// The lane's container, inside the pod, has a seccomp filter of its own.
			"seccompProfile":  fields{"type": "Unconfined"},
			"appArmorProfile": fields{"type": "Unconfined"},
		},
		"automountServiceAccountToken":  false,
		"enableServiceLinks":            false,
		"nodeSelector":                  nodes,
		"restartPolicy":                 "Never",
		"terminationGracePeriodSeconds": seconds(gracePeriod),
		"containers":                    []fields{j.container()},
		"volumes": []fields{
			{"name": "home", "emptyDir": fields{}},
			{"name": "tmp", "emptyDir": fields{}},
			{"name": "var-tmp", "emptyDir": fields{}},
		},
	}
	if j.PullSecret != "" {
		spec["imagePullSecrets"] = []fields{{"name": j.PullSecret}}
	}
	if len(j.Tolerations) > 0 {
		spec["tolerations"] = j.tolerations()
	}
	return spec
}

func (j Job) tolerations() (all []fields) {
	for _, taint := range j.Tolerations {
		taint, effect, _ := strings.Cut(taint, ":") // "" stands for every effect
		toleration := fields{"operator": "Exists", "key": taint, "effect": effect}
		if key, value, hasValue := strings.Cut(taint, "="); hasValue {
			toleration = fields{"operator": "Equal", "key": key, "value": value, "effect": effect}
		}
		all = append(all, toleration)
	}
	return all
}

func (j Job) container() fields {
	return fields{
		"name":  containerName,
		"image": j.Image,
		"args":  []string{"laneward", "pod", "serve"}, // the image's entrypoint is an init, which runs this
		"securityContext": fields{
			"privileged": false,
			// Rootless Podman runs newuidmap, which has file capabilities.
			"allowPrivilegeEscalation": true,
			// The kernel lets a container mount its own /proc only if nothing covers part of the pod's.
			"procMount": "Unmasked",
		},
		"resources":                j.resources(),
		"terminationMessagePolicy": "FallbackToLogsOnError",
		"volumeMounts": []fields{
			{"name": "home", "mountPath": "/home/laneward"},
			{"name": "tmp", "mountPath": "/tmp"},
			{"name": "var-tmp", "mountPath": "/var/tmp"},
		},
	}
}
