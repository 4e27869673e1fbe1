// Package kube runs a Job in a Kubernetes cluster, through the person's own kubectl.
// Describe the Job in a Job, and start it with Cluster.Create. Call Cluster.Look until
// it is Running, talk to it over Cluster.Connect, and end it with Cluster.Delete.
//
// Every call names its context and namespace, and finds Jobs and pods by Laneward's
// labels, so nothing else in the cluster is touched. A Job holds no secret.
package kube

import (
	"context"
)

// Cluster is a namespace in the cluster of one of kubectl's contexts.
type Cluster struct {
	Context, Namespace string
}

// Delete deletes a Job and its pod, and does not wait for the pod to end. It
// is no error if the Job is gone already.
func (c Cluster) Delete(ctx context.Context, job string) error {
	_, err := c.run(ctx, nil, "delete", "jobs.batch", selector(job), "--cascade=background", "--wait=false", "--ignore-not-found")
	return err
}

// Version returns the version of the API server, such as "v1.34.3".
func (c Cluster) Version(ctx context.Context) (server string, err error) {
	var version struct{ GitVersion string }
	if err := c.decode(ctx, &version, nil, "get", "--raw=/version"); err != nil {
		return "", err
	}
	return oneLine(version.GitVersion), nil
}
