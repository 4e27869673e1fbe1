# The least that a person needs to run remote lanes in one namespace. An admin
# puts the person's name in the RoleBinding, and applies this file:
#
#   kubectl create namespace laneward
#   kubectl label namespace laneward pod-security.kubernetes.io/enforce=privileged
#   kubectl apply --namespace laneward --filename rbac.yaml
#
# A lane's pod is not privileged, but it runs Podman, so it has no seccomp or
# AppArmor profile and an unmasked /proc. Only that level of Pod Security admits it.
#
# The Role is no boundary by itself. Whoever may create Jobs at that level may also
# create a privileged pod, unless an admission policy forbids it. They can also
# enter every pod of the namespace, so give each person a namespace of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: laneward
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  # kubectl exec gets the pod before it connects.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  # With this alone, kubectl exec uses SPDY. Add "get" if a proxy in front of
  # the API server passes only WebSockets.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create]
  # Only events say why a pod cannot be created or started.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: laneward
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: laneward
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: person # as kubectl auth whoami prints it
