package kube

import (
	"bytes"
	"context"
	"encoding/json"
)

// A right is one verb on one kind of object.
type right struct{ verb, group, resource, subresource string }

// neededRights lists all that this package does in a namespace. The Role in
// packaging/kubernetes/rbac.yaml grants the same.
func neededRights() []right {
	return []right{
		{verb: "create", group: "batch", resource: "jobs"},
		{verb: "list", group: "batch", resource: "jobs"},
		{verb: "delete", group: "batch", resource: "jobs"},
		{verb: "get", resource: "pods"}, // kubectl exec reads the pod first
		{verb: "list", resource: "pods"},
		{verb: "create", resource: "pods", subresource: "exec"},
		{verb: "list", resource: "events"},
	}
}

func (r right) String() string {
	text := r.verb + " " + r.resource
	if r.group != "" {
		text += "." + r.group
	}
	if r.subresource != "" {
		text += "/" + r.subresource
	}
	return text
}

// Lacks returns the rights that remote lanes need and the person does not have, such as "create jobs.batch".
func (c Cluster) Lacks(ctx context.Context) ([]string, error) {
	// These are the questions that kubectl auth can-i asks, all in one call. The cluster stores none of them.
	var questions bytes.Buffer
	for _, r := range neededRights() {
		attributes := fields{"namespace": c.Namespace, "verb": r.verb, "group": r.group, "resource": r.resource, "subresource": r.subresource}
		review := fields{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": fields{"resourceAttributes": attributes}}
		if err := json.NewEncoder(&questions).Encode(review); err != nil {
			return nil, err
		}
	}
	out, err := c.run(ctx, questions.Bytes(), "create", "--filename=-", "--validate=false", "--output=json")
	if err != nil {
		return nil, err
	}
	answers := json.NewDecoder(bytes.NewReader(out))
	var missing []string
	for _, r := range neededRights() {
		var answer struct{ Status struct{ Allowed bool } }
		if err := answers.Decode(&answer); err != nil {
			return nil, unreadable(err)
		}
		if !answer.Status.Allowed {
			missing = append(missing, r.String())
		}
	}
	return missing, nil
}
